/*
 * show WORD...: prints one line with a field for each WORD.
 *   NAME   that variable's value, or "-"     %NAME  the same in hexadecimal
 *   @host @pid @name @argv0 @files           @mark  "marked" if libmark.so is loaded, else "-"
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

extern const char mark[] __attribute__((weak));

static const char *field(const char *word, const char *argv0)
{
    static char text[256];
    if (!strcmp(word, "@host"))
        gethostname(text, sizeof text);
    else if (!strcmp(word, "@pid"))
        snprintf(text, sizeof text, "%d", getpid());
    else if (!strcmp(word, "@files"))
        snprintf(text, sizeof text, "%ld", sysconf(_SC_OPEN_MAX));
    else if (!strcmp(word, "@name"))
        prctl(PR_GET_NAME, text);
    else if (!strcmp(word, "@argv0"))
        return argv0;
    else if (!strcmp(word, "@mark"))
        return mark;
    else
        return getenv(word + (word[0] == '%'));
    return text;
}

int main(int argc, char *argv[])
{
    static char line[1 << 20]; /* one write, so that ranks do not mix their lines */
    setvbuf(stdout, line, _IOFBF, sizeof line);
    for (int i = 1; i < argc; i++) {
        const char *value = field(argv[i], argv[0]);
        fputs(i > 1 ? " " : "", stdout);
        if (!value || argv[i][0] != '%')
            fputs(value ? value : "-", stdout);
        else
            for (; *value; value++)
                printf("%02x", (unsigned char)*value);
    }
    puts("");
    return 0;
}
