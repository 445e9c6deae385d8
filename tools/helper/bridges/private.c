#include "helper/bridges/private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "common/describe.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/packed.h"
#include "common/parent.h"
#include "common/replan.h"
#include "plan/secrets.h"

#define SUFFIX ".private"

static const struct plan *plan;
static struct words withheld; /* names and options, for a message */
static int lock = -1;
static queue_asker *last_asker;

const char *private_path(const struct hop *hop, const char *queue)
{
    const char *home = env_get(&hop->env, "HOME");
    if (!home || home[0] != '/')
        return NULL;
    return format("%s" OWN_FOLDER "/queue-%08x/envprop-%s" SUFFIX, home, span_hash(span_of(queue)),
                  unique_word());
}

/* A rule that every job has takes each such rule's place, so that the others keep theirs. */
static const char *without_secret(const struct rule *rule, char *kind, const char *text)
{
    if (!rule || !rule_holds_secret(plan, rule))
        return text;
    words_add_new(&withheld, rule_label(rule));
    *kind = ITEM_KEEP;
    return "@" ALWAYS_KEPT;
}

static struct log without_secrets(const struct log *log)
{
    struct log public = {0};
    for (const struct log_item *it = log->items; it < log->items + log->count; it++) {
        bool is_of_rule = it->kind && !log_kind_is_fact(it->kind);
        const char *entry = it->kind == LOG_REPLACED && strchr(it->text, ' ')
                                ? strchr(it->text, ' ') + 1
                                : it->text;
        if (is_of_rule &&
            (rule_holds_secret(plan, &plan->rules[it->rule]) || (*entry && is_secret(plan, entry))))
            words_add_new(&withheld,
                          *entry ? name_of_entry(entry) : rule_label(&plan->rules[it->rule]));
        else
            log_add(&public, it->kind, it->rule, it->text);
    }
    return public;
}

bool private_write(const char *path, const struct words *entries)
{
    struct span bytes = span_of(spell_entries(entries));
    make_folders(folder_of(path), 0700);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return false;
    flock(lock = fd, LOCK_EX);
    if (!fchmod(fd, 0600) && write_all(fd, bytes) && !fsync(fd))
        return true;
    int error = errno;
    unlink(path);
    errno = error;
    return false;
}

void hide_secrets(const struct hop *hop, const struct words *hidden, struct words *own,
                  const char **path)
{
    plan = &hop->view.plan;
    struct words entries = words_from(words_vector(hidden));
    for (size_t i = 0; i < hidden->count; i++) {
        const char *aside = text_after(hidden->at[i], ASIDE_PREFIX);
        words_add_new(&withheld, name_of_entry(aside ? aside : hidden->at[i]));
    }

    struct hop public = *hop;
    public.log = without_secrets(&hop->log);
    const char *public_plan = replan(plan, env_get(own, PLAN_VARIABLE), without_secret);
    if (!withheld.count) {
        *path = NULL;
        return;
    }
    env_set(&entries, PLAN_VARIABLE, env_get(own, PLAN_VARIABLE));
    env_set(&entries, STATE_VARIABLE, env_get(own, STATE_VARIABLE));
    env_set(own, PLAN_VARIABLE, public_plan);
    env_put(own, hop_encode(&public));
    if (*path && private_write(*path, &entries)) {
        env_set(own, PRIVATE_VARIABLE, *path);
        return;
    }
    notice("not passed on by %s, since it would store them in the open and no private file can be "
           "made (%s): %s; " PUBLIC_ADVICE,
           hop->name,
           *path ? format("%s: %s", folder_of(*path), strerror(errno)) : "HOME is not set",
           words_join(&withheld, ", "));
    *path = NULL;
}

/* The helper is static, and so cannot ask the site's name service itself. */
const char *account_name(const struct hop *hop)
{
    const char *answer = ASK_OTHER(hop, "id", "-un");
    return answer ? first_line(answer) : NULL;
}

/* The queue is asked last, so that it knows the job of each file that was no longer locked. */
void private_clean_up(const struct hop *hop, const char *path, queue_asker *ask_queue)
{
    struct words idle = {0};
    last_asker = ask_queue;
    DIR *folder = opendir(folder_of(path));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        int fd =
            glob_match(span_of("envprop-*" SUFFIX), span_of(entry->d_name))
                ? openat(dirfd(folder), entry->d_name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                : -1;
        if (fd < 0)
            continue;
        if (!fstat(fd, &status) && status.st_size && !flock(fd, LOCK_EX | LOCK_NB))
            words_add(&idle, format("%s", entry->d_name));
        close(fd);
    }
    const char *queued = idle.count && ask_queue ? ask_queue(hop) : "";
    for (size_t i = 0; folder && queued && i < idle.count; i++)
        if (!strstr(queued, idle.at[i]))
            unlinkat(dirfd(folder), idle.at[i], 0);
    if (folder)
        closedir(folder);
}

static const char *file_of_call;

static void run_and_remove(const struct hop *hop)
{
    if (parent_fork() == 0)
        execute(hop->path, &hop->argv, &hop->env);
    int status = parent_wait();
    /* A submitter that is killed or fails may leave its job in the queue, so that is asked. */
    close(lock);
    if (status && last_asker)
        private_clean_up(hop, file_of_call, last_asker);
    else
        unlink(file_of_call);
    end_as_child(status);
}

void remove_after_call(struct hop *hop, const char *path)
{
    file_of_call = path;
    hop->run = run_and_remove;
}
