/* Exports and workload files, as JSON with a format and a version. */
#ifndef AKSCAN_DOCUMENT_H
#define AKSCAN_DOCUMENT_H

#include "tunedb.h"

/* `name` is for messages. */
json_t *document_parse(const tunedb_format *format, const char *name, const char *text,
                       size_t length);

#endif
