/* Checks that a compiler has kept to IEEE arithmetic. Its options ask for that, but a wrapper or
 * its configuration may have the last word, and not every liberty defines a macro. */
#include "cc.h"

#include <dlfcn.h>
#include <math.h>

/* Each test holds in every rounding mode, and has an operand of its own that the compiler cannot
 * see. The constants are such that the liberty changes the result. */
const char cc_rounding_probe[] =
    "__attribute__((visibility(\"default\"))) const char *akscan_liberty(const double *x) {\n"
    "    volatile double square = x[1] * x[1], three = 3, zero = 0;\n"
    "    volatile double third = x[2] / three;\n"
    "    if ((x[0] + 0x1p60) - 0x1p60 == x[0]) return \"regroups sums, or keeps extra digits\";\n"
    "    if (x[5] * x[5] - square != 0) return \"fuses products with sums\";\n"
    "    if (x[6] / 3 != third) return \"divides by multiplying\";\n"
    "    if (x[3] == x[3]) return \"assumes that there is no NaN\";\n"
    "    volatile union { double value; long bits; } bare = {x[7] + 0.0}, sum = {x[4] + zero};\n"
    "    if (bare.bits != sum.bits) return \"drops the sign of zero\";\n"
    "    return 0;\n"
    "}\n"
    "#line 1 \"akscan\"\n";

backend_status cc_check_rounding(void *library) {
    const double odd = 1 + 0x1p-30, operands[] = {0.5, odd, 5, NAN, -0.0, odd, 5, -0.0};
    const char *(*probe)(const double *operands) = dlsym(library, "akscan_liberty");
    const char *liberty = probe ? probe(operands) : "has left out the test of that";
    if (!liberty) return BACKEND_OK;
    return failure_set(BACKEND_UNSUPPORTED,
                       "the C compiler, %s, does not round strictly: it %s; set CC to one without "
                       "fast maths",
                       cc_command(), liberty);
}
