/* The state of parsing one module: the next token, and the names in scope. */
#ifndef PTXSIM_READER_H
#define PTXSIM_READER_H

#include "ptx.h"

typedef struct {
    const char *text;
    int length;
} token;

typedef struct {
    token name;
    bool is_register;
    uint32_t range; /* %r<8> declares %r0 to %r7; 0 for a single name. */
    uint64_t place; /* A register's index or a variable's address. */
    ptx_type type;
    space space;
} symbol;

typedef struct {
    token name;
    uint32_t position; /* In the code. */
} label;

typedef struct {
    ptx_module *module;
    const char *cursor;
    token next; /* Empty at the end. */
    size_t function;
    symbol *symbols;
    label *labels, *jumps; /* Jumps are the branches whose label is yet to be found. */
    size_t symbol_count, label_count, jump_count;
} reader;

/* ---- tokens.c ---- */

bool token_is(token word, const char *text);
bool token_equals(token a, token b);
token reader_take(reader *r);
bool reader_accept(reader *r, const char *text);
void reader_expect(reader *r, const char *text);
bool reader_at_number(const reader *r);
uint64_t reader_number(reader *r); /* A float gives its bits. */
_Noreturn void reader_fail(const reader *r, const char *problem, token subject);

/* ---- mnemonic.c ---- */

/* The type that a word such as "u32" names, else KIND_NONE. */
ptx_type mnemonic_type(token word);

/* Fills in the opcode, the types and the modifiers; false if they are not modelled. */
bool mnemonic_decode(token mnemonic, instruction *decoded);

/* ---- statement.c ---- */

/* Reads the instruction whose first token, a guard or the mnemonic, has been taken. */
void statement_read(reader *r, token first);

/* Adds an instruction that the text only implies. */
instruction *statement_add(reader *r, const char *mnemonic, const char *text);

#endif
