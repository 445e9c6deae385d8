/* libFuzzer's entry. FUZZ_TARGET names the target. */
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/names.h"
#include "common/io.h"
#include "common/memory.h"
#include "fuzz.h"

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"spelling", fuzz_spelling}, {"chain", fuzz_chain},         {"placeholders", fuzz_placeholders},
    {"rank_set", fuzz_rank_set}, {"env_file", fuzz_env_file},   {"mca_file", fuzz_mca_file},
    {"ssh", fuzz_ssh},           {"slurm", fuzz_slurm},         {"condor", fuzz_condor},
    {"hosts", fuzz_hosts},       {"trace", fuzz_trace},         {"help", fuzz_help},
    {"pbs", fuzz_pbs},           {"packed", fuzz_packed},       {"launchers", fuzz_launchers},
    {"secrets", fuzz_secrets},   {"text_file", fuzz_text_file}, {"config", fuzz_config},
};

static jmp_buf refusal;
static bool is_in_target;

_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The tools refuse bad input by exiting. */
void __wrap_exit(int status)
{
    if (is_in_target)
        longjmp(refusal, 1);
    __real_exit(status);
}

const char *file_with(struct span bytes)
{
    static int fd = -1;
    close(fd);
    return format("/proc/self/fd/%d", fd = memory_file(bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    size_t index = 0;
    while (name && index < COUNT_OF(targets) && !text_equal(targets[index].name, name))
        index++;
    if (!name || index == COUNT_OF(targets))
        abort();
    fuzz_target *volatile target = targets[index].run;

    char *text = copy_span((struct span){(const char *)data, size});
    shared_arena()->used = 0;
    shared_arena()->full = false;
    is_in_target = true;
    if (!setjmp(refusal))
        target(text);
    is_in_target = false;
    free(text);
    return 0;
}
