/* Factors a symmetric positive definite matrix on whatever the machine has, and checks the factor.
 * The algorithm is in tiled/algorithm.c, and the steps around it in tiled/program.c. */
#include "examples/common/command.h"
#include "examples/tiled/program.h"

int main(int argc, char **argv)
{
    request asked = parse_request("cholesky", false, argc, argv);
    outcome result;
    failure why;
    if (!run_request(&one_process, &asked, &result, &why))
        command_fail("%s", why.message);

    report out = report_begin(asked.json);
    report_outcome(&out, &result);
    report_end(&out);
    return 0;
}
