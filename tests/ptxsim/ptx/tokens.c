/* Cuts PTX into tokens. A mnemonic with all its dots and colons is one. */
#include "finding.h"
#include "reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool token_equals(token a, token b) {
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

bool token_is(token word, const char *text) {
    return word.text[0] == text[0] && token_equals(word, (token){text, (int)strlen(text)});
}

static const char *skip_blanks(const char *cursor) {
    for (;;) {
        while (isspace((unsigned char)*cursor)) cursor++;
        if (cursor[0] != '/' || cursor[1] != '/') return cursor;
        cursor += strcspn(cursor, "\n");
    }
}

static const char *token_end(const char *start) {
    if (*start == '"') return strchrnul(start + 1, '"') + 1;
    const char *end = start;
    for (;;) {
        if (end[0] == ':' && end[1] == ':')
            end += 2;
        else if (isalnum((unsigned char)*end) || (*end && strchr("_$%.", *end)))
            end++;
        else
            return end == start && *end ? end + 1 : end;
    }
}

token reader_take(reader *r) {
    token taken = r->next;
    if (taken.text && taken.length == 0) reader_fail(r, "the text ends early", taken);
    const char *start = skip_blanks(r->cursor);
    r->cursor = token_end(start);
    r->next = (token){start, (int)(r->cursor - start)};
    return taken;
}

bool reader_accept(reader *r, const char *text) {
    if (!token_is(r->next, text)) return false;
    reader_take(r);
    return true;
}

void reader_expect(reader *r, const char *text) {
    if (!reader_accept(r, text)) reader_fail(r, "unexpected", r->next);
}

bool reader_at_number(const reader *r) {
    return isdigit((unsigned char)r->next.text[0]) || r->next.text[0] == '-';
}

uint64_t reader_number(reader *r) {
    bool negative = reader_accept(r, "-");
    token word = reader_take(r);
    bool is_float = word.length > 2 && word.text[0] == '0' && strchr("fFdD", word.text[1]);
    char *end;
    uint64_t value = is_float ? strtoull(word.text + 2, &end, 16) : strtoull(word.text, &end, 0);
    if (end + (*end == 'U') != word.text + word.length) reader_fail(r, "not a number:", word);
    return negative ? -value : value;
}

void reader_fail(const reader *r, const char *problem, token subject) {
    int line = 1;
    for (const char *each = r->module->text; each < subject.text; each++) line += *each == '\n';
    finding_raise(CUDA_ERROR_INVALID_PTX, "PTX line %d: %s \"%.*s\"", line, problem, subject.length,
                  subject.text);
}
