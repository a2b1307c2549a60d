/* The commands that are in C. Each is described in commands.lua, and named in main.c. */
#ifndef AKTUNE_COMMAND_H
#define AKTUNE_COMMAND_H

#include "problem.h"

/* By now --db and --variants are in $AK_TUNEDB and $AK_VARIANTS. */
problem_action command_explain, command_bench, command_variants, command_emit;

#endif
