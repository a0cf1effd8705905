#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

int complain(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    gpuready_hide_credentials(message);

    for (unsigned char *c = (unsigned char *)message; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 &&
            c[1] < 0xa0) /* the second range of controls, in UTF-8 */
            c[0] = c[1] = '?';
        if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    fprintf(stderr, "gpuready: %s\n", message);
    return EXIT_USAGE;
}

/* Open MPI gives its ranks a terminal, wherever its own output goes. */
bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return takes_colour(stdout) && !gpuready_mpi_launched() && !(no_colour && no_colour[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

int divert_stdout(void)
{
    fflush(stdout);
    int kept = dup(STDOUT_FILENO);
    if (kept >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return kept;
}

void restore_stdout(int kept)
{
    if (kept < 0)
        return;
    fflush(stdout);
    clearerr(stdout);
    dup2(kept, STDOUT_FILENO);
    close(kept);
}
