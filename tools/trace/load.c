#include "trace/load.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "common/memory.h"
#include "trace/evidence.h"
#include "trace/parse.h"
#include "trace/style.h"

#define RUN_GLOB "[0-9]*-[0-9]*.[0-9]*-*"
#define MAX_RECORD_SIZE ((size_t)64 << 20)

static struct words names_in(const char *folder, const char *glob)
{
    struct dirent **entries;
    struct words names = {0};
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++)
        if (glob_match(span_of(glob), span_of(entries[i]->d_name)))
            words_add(&names, entries[i]->d_name);
    return names;
}

static void read_host(struct trace *trace, FILE *file, const char *host)
{
    static char *line;
    line = line ? line : malloc(MAX_RECORD_SIZE); /* only what a record fills is ever touched */
    uint32_t host_text = table_add(&trace->texts, span_of(host));
    size_t counts[DECODED_NEWER + 1] = {0};
    while (line && fgets(line, (int)MAX_RECORD_SIZE, file)) {
        counts[DECODED_DAMAGED] += !*line; /* a crash or NFS can leave NUL bytes */
        size_t size = strcspn(line, "\n");
        line[size] = '\0';
        if (size)
            counts[parse_record(trace, host_text, line, size)]++;
    }
    if (ferror(file))
        words_add(&trace->gaps, format("%s: %s", host, strerror(errno)));
    if (counts[DECODED_DAMAGED])
        words_add(&trace->gaps,
                  format("%s: %s cut short or damaged; a full disk loses later ones too", host,
                         counted(counts[DECODED_DAMAGED], "record is", "records are")));
    if (counts[DECODED_NEWER])
        words_add(&trace->gaps, format("%s: %s from a newer envprop", host,
                                       counted(counts[DECODED_NEWER], "record is", "records are")));
    if (!counts[DECODED_WHOLE] && !counts[DECODED_DAMAGED] && !counts[DECODED_NEWER])
        words_add(&trace->gaps, format("%s: its file is empty; was the disk full?", host));
}

static void read_run(struct trace *trace, const char *folder)
{
    struct words files = names_in(folder, "*" TRACE_SUFFIX);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = format("%s/%s", folder, files.at[i]);
        struct stat status;
        errno = EINVAL;
        FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
        if (!file) {
            words_add(&trace->gaps, format("%s: %s", path, strerror(errno)));
            continue;
        }
        read_host(
            trace, file,
            copy_span((struct span){files.at[i], strlen(files.at[i]) - strlen(TRACE_SUFFIX)}));
        fclose(file);
    }
}

static int later_first(const void *left, const void *right, void *context)
{
    const struct node *nodes = context, *first = nodes + *(const uint32_t *)left,
                      *second = nodes + *(const uint32_t *)right;
    return (first->time < second->time) - (first->time > second->time);
}

void trace_connect(struct trace *trace)
{
    uint32_t *order = allocate(trace->node_count * sizeof *order);
    size_t count = 0, missing = 0;
    for (uint32_t i = 1; i < trace->node_count; i++) /* what login files start is not the job's */
        if (!trace->nodes[i].has_failed &&
            trace->nodes[i].time >= trace->nodes[trace->nodes[i].parent].login_time)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, later_first, trace->nodes);
    for (size_t i = 0; i < count; i++) {
        struct node *node = &trace->nodes[order[i]], *parent = &trace->nodes[node->parent];
        node->next_sibling = parent->first_child;
        parent->first_child = order[i];
        missing += !node->kind;
    }
    free(order);
    trace_join_evidence(trace);
    if (missing)
        words_add(&trace->gaps, format("no record tells how %s started",
                                       counted(missing, "process was", "processes were")));
}

bool trace_load(struct trace *trace, const struct words *folders)
{
    struct words runs = {0};
    struct table names = {0};
    *trace = (struct trace){.run = ""};
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = realpath(folders->at[i], NULL);
        struct words inside = folder ? names_in(folder, RUN_GLOB) : (struct words){0};
        if (folder && !inside.count && !words_have(&runs, folder))
            words_add(&runs, folder);
        for (size_t j = 0; j < inside.count; j++)
            if (!i || !words_have(&runs, format("%s/%s", folder, inside.at[j])))
                words_add(&runs, format("%s/%s", folder, inside.at[j]));
    }
    /* A folder that has been renamed is taken to belong to the latest run. */
    for (size_t i = 0; i < runs.count; i++) {
        const char *name = text_base_name(runs.at[i]);
        if (!glob_match(span_of(RUN_GLOB), span_of(name)))
            continue;
        table_add(&names, span_of(name));
        trace->other_runs = names.count - 2;
        trace->run = strcmp(name, trace->run) > 0 ? name : trace->run;
    }
    for (size_t i = 0; i < runs.count; i++) {
        const char *name = text_base_name(runs.at[i]);
        if (text_equal(name, trace->run) || !table_find(&names, span_of(name)))
            read_run(trace, runs.at[i]);
    }
    trace_connect(trace);
    return trace->node_count > 0;
}
