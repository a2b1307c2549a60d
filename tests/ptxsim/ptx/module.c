/* Reads a module's declarations: functions, variables, scopes and labels. */
#include "finding.h"
#include "machine/heap.h"
#include "reader.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    symbol symbol;
    uint32_t size, alignment;
} variable;

/* Reads the words between a declaration's state space and its name. */
static variable read_qualifiers(reader *r) {
    variable v = {0};
    while (r->next.text[0] == '.') {
        token word = reader_take(r);
        ptx_type type = mnemonic_type((token){word.text + 1, word.length - 1});
        if (type.kind) {
            v.symbol.type = type;
        } else if (token_is(word, ".align")) {
            uint32_t alignment = (uint32_t)reader_number(r);
            if (!v.symbol.type.kind) v.alignment = alignment; /* Else it is a pointee's. */
        } else if (!token_is(word, ".ptr") && !token_is(word, ".global")) {
            reader_fail(r, "not modelled:", word);
        }
    }
    v.size = (v.symbol.type.bits + 7u) / 8;
    if (v.size == 0) reader_fail(r, "no type for", r->next);
    if (v.alignment < v.size) v.alignment = v.size;
    return v;
}

static variable read_variable(reader *r, space where) {
    variable v = read_qualifiers(r);
    v.symbol.space = where;
    v.symbol.name = reader_take(r);
    if (reader_accept(r, "[")) {
        v.size *= reader_at_number(r) ? (uint32_t)reader_number(r) : 0;
        reader_expect(r, "]");
    }
    return v;
}

/* Puts a variable at the end of an area that has `used` bytes so far. */
static void place_variable(reader *r, variable *v, uint32_t *used) {
    v->symbol.place = (uint64_t)(*used + v->alignment - 1) / v->alignment * v->alignment;
    *used = (uint32_t)v->symbol.place + v->size;
    APPEND(r->symbols, r->symbol_count) = v->symbol;
}

static void read_registers(reader *r) {
    symbol s = read_qualifiers(r).symbol;
    s.is_register = true;
    do {
        s.name = reader_take(r);
        s.range = 0;
        if (reader_accept(r, "<")) {
            s.range = (uint32_t)reader_number(r);
            reader_expect(r, ">");
        }
        s.place = r->module->register_count;
        r->module->register_count += s.range ? s.range : 1;
        APPEND(r->symbols, r->symbol_count) = s;
    } while (reader_accept(r, ","));
    reader_expect(r, ";");
}

static void read_global_variable(reader *r) {
    variable v = read_variable(r, SPACE_GLOBAL);
    allocation *memory = heap_allocate(v.size, NULL);
    if (!memory) reader_fail(r, "no room for", v.symbol.name);
    APPEND(r->module->variables, r->module->variable_count) = v.symbol.place = memory->address;
    APPEND(r->symbols, r->symbol_count) = v.symbol;
    memset(memory->bytes, 0, v.size);
    if (reader_accept(r, "=")) {
        bool is_list = reader_accept(r, "{");
        uint32_t step = v.symbol.type.bits / 8u;
        for (uint32_t at = 0; at < v.size && (at == 0 || reader_accept(r, ",")); at += step) {
            uint64_t value = reader_number(r);
            memcpy(memory->bytes + at, &value, step);
        }
        if (is_list) reader_expect(r, "}");
    }
    reader_expect(r, ";");
}

static void read_shared_variable(reader *r) {
    variable v = read_variable(r, SPACE_SHARED);
    if (v.size) reader_fail(r, "static shared memory is not modelled:", v.symbol.name);
    v.symbol.place = SHARED_BASE;
    APPEND(r->symbols, r->symbol_count) = v.symbol;
    reader_expect(r, ";");
}

/* Points a closing scope's branches at its labels; the rest wait for the scope around it. */
static void resolve_jumps(reader *r, size_t first_jump, size_t first_label) {
    size_t kept = first_jump;
    for (size_t j = first_jump; j < r->jump_count; j++) {
        size_t l = first_label;
        while (l < r->label_count && !token_equals(r->labels[l].name, r->jumps[j].name)) l++;
        if (l < r->label_count)
            r->module->code[r->jumps[j].position].target = r->labels[l].position;
        else
            r->jumps[kept++] = r->jumps[j];
    }
    r->jump_count = kept;
    r->label_count = first_label;
}

static void skip_statement(reader *r) {
    while (!token_is(reader_take(r), ";")) continue;
}

static void read_scope(reader *r) {
    size_t symbols = r->symbol_count, labels = r->label_count, jumps = r->jump_count;
    for (token word = reader_take(r); !token_is(word, "}"); word = reader_take(r)) {
        if (token_is(word, "{")) {
            read_scope(r);
        } else if (token_is(word, ".reg")) {
            read_registers(r);
        } else if (token_is(word, ".local") || token_is(word, ".param")) {
            variable v = read_variable(r, SPACE_LOCAL);
            place_variable(r, &v, &r->module->local_bytes);
            reader_expect(r, ";");
        } else if (token_is(word, ".shared")) {
            read_shared_variable(r);
        } else if (token_is(word, ".pragma")) {
            skip_statement(r);
        } else if (reader_accept(r, ":")) {
            APPEND(r->labels, r->label_count) = (label){word, (uint32_t)r->module->code_count};
        } else if (!token_is(word, ";")) {
            statement_read(r, word);
        }
    }
    resolve_jumps(r, jumps, labels);
    r->symbol_count = symbols;
}

/* A definition keeps the places that its prototype gave, because calls already use them. */
static void bind_parameter(reader *r, size_t position, variable v) {
    ptx_function *function = &r->module->functions[r->function];
    if (position < function->parameter_count) {
        v.symbol.place = function->parameters[position].offset;
        APPEND(r->symbols, r->symbol_count) = v.symbol;
        return;
    }
    place_variable(r, &v,
                   function->is_kernel ? &function->argument_bytes : &r->module->local_bytes);
    APPEND(function->parameters, function->parameter_count) =
        (parameter){(uint32_t)v.symbol.place, v.size};
}

static ptx_function *read_signature(reader *r, bool is_kernel) {
    ptx_module *module = r->module;
    variable result = {0};
    bool returns = reader_accept(r, "(");
    if (returns) {
        reader_expect(r, ".param");
        result = read_variable(r, SPACE_LOCAL);
        reader_expect(r, ")");
    }
    token name = reader_take(r);
    for (r->function = 0; r->function < module->function_count; r->function++)
        if (token_is(name, module->functions[r->function].name)) break;
    if (r->function == module->function_count) {
        char *copy = memcpy(zeroed((size_t)name.length + 1, 1), name.text, (size_t)name.length);
        APPEND(module->functions, module->function_count) =
            (ptx_function){.name = copy,
                           .is_kernel = is_kernel,
                           .returns = returns,
                           .return_register = module->register_count++,
                           .max_threads = MAX_THREADS};
    }
    size_t position = 0;
    if (returns) bind_parameter(r, position++, result);
    if (reader_accept(r, "(")) {
        while (reader_accept(r, ".param")) {
            bind_parameter(r, position++, read_variable(r, is_kernel ? SPACE_PARAM : SPACE_LOCAL));
            reader_accept(r, ",");
        }
        reader_expect(r, ")");
    }
    return &module->functions[r->function];
}

static void read_function(reader *r, bool is_kernel) {
    size_t symbols = r->symbol_count;
    ptx_function *function = read_signature(r, is_kernel);
    for (;;) {
        if (reader_accept(r, ".maxntid")) {
            function->max_threads = (int)reader_number(r);
            while (reader_accept(r, ",")) function->max_threads *= (int)reader_number(r);
        } else if (reader_accept(r, ".minnctapersm") || reader_accept(r, ".maxnreg")) {
            reader_number(r);
        } else {
            break;
        }
    }
    if (!reader_accept(r, ";")) {
        function->is_defined = true;
        function->entry = (uint32_t)r->module->code_count;
        reader_expect(r, "{");
        read_scope(r);
        if (r->jump_count) reader_fail(r, "unknown label", r->jumps[0].name);
        statement_add(r, "ret", "}")->target = (uint32_t)r->function;
    }
    r->symbol_count = symbols;
}

static void read_module(void *state) {
    reader *r = state;
    reader_take(r);
    while (r->next.length) {
        token word = reader_take(r);
        if (token_is(word, ".version") || token_is(word, ".address_size"))
            reader_take(r);
        else if (token_is(word, ".target"))
            r->module->architecture = (int)strtol(reader_take(r).text + strlen("sm_"), NULL, 10);
        else if (token_is(word, ".entry") || token_is(word, ".func"))
            read_function(r, token_is(word, ".entry"));
        else if (token_is(word, ".global") || token_is(word, ".const"))
            read_global_variable(r);
        else if (token_is(word, ".shared"))
            read_shared_variable(r);
        else if (!token_is(word, ".visible") && !token_is(word, ".extern") &&
                 !token_is(word, ".weak"))
            reader_fail(r, "not modelled:", word);
    }
    ptx_compact_registers(r->module);
}

ptx_module *ptx_parse(const char *text) {
    ptx_module *module = zeroed(1, sizeof *module);
    size_t length = strlen(text);
    module->text = memcpy(zeroed(length + 2, 1), text, length);
    module->register_count = REGISTER_FIRST_FREE;
    reader r = {.module = module, .cursor = module->text};
    CUresult error = finding_catch(read_module, &r);
    free(r.symbols);
    free(r.labels);
    free(r.jumps);
    if (!error) return module;
    ptx_free(module);
    return NULL;
}

void ptx_free(ptx_module *module) {
    for (size_t i = 0; i < module->function_count; i++) {
        free(module->functions[i].name);
        free(module->functions[i].parameters);
    }
    for (size_t i = 0; i < module->variable_count; i++) heap_free(heap_find(module->variables[i]));
    free(module->functions);
    free(module->variables);
    free(module->constants);
    free(module->code);
    free(module->text);
    free(module);
}
