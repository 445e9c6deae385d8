#include "trace/tree.h"

#include "common/unicode.h"
#include "trace/fold.h"

static void print_string(FILE *out, const char *text)
{
    if (text)
        put_json_string(out, text);
    else
        fputs("null", out);
}

static void print_member(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":", key);
    print_string(out, text);
}

static void print_strings(FILE *out, const char *key, struct words words)
{
    fprintf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < words.count; i++) {
        fputs(i ? "," : "", out);
        print_string(out, words.at[i]);
    }
    fputc(']', out);
}

static void print_effects(FILE *out, const struct trace *trace, const struct group *group)
{
    fputs(",\"changes\":[", out);
    for (const struct effect *it = group->effects; it < group->effects + group->effect_count;
         it++) {
        fprintf(out, "%s{\"what\":\"%s\"", it > group->effects ? "," : "", effect_word(it->kind));
        print_member(out, "name", table_text(&trace->variables, it->variable));
        print_member(out, "before", trace_value(trace, it->variable, it->before));
        print_member(out, "after", trace_value(trace, it->variable, it->after));
        fprintf(out, ",\"varies\":%s}", it->varies ? "true" : "false");
    }
    fputc(']', out);
}

static void print_children(FILE *out, const struct trace *trace, const struct group *parent)
{
    static const char *const roles[] = {"job", "launcher", "rank"};
    fputs(",\"children\":[", out);
    for (size_t i = 0; i < parent->child_count; i++) {
        struct group *group = parent->children[i];
        const struct node *node = group->node;
        fprintf(out, "%s\n{\"count\":%zu,\"fork\":%s", i ? "," : "", group->members.count,
                node->kind == RECORD_FORK ? "true" : "false");
        print_member(out, "program", node->name ? trace_text(trace, node->name) : NULL);
        print_member(out, "role", node->kind == RECORD_FORK ? NULL : roles[node->role]);
        print_member(out, "option", node->option ? trace_text(trace, node->option) : NULL);
        print_member(out, "ranks",
                     group->members.ranks.count ? numbers_text(&group->members.ranks, SIZE_MAX)
                                                : NULL);
        print_strings(out, "hosts", sorted_texts(trace, &group->members.hosts));
        print_strings(out, "targets", sorted_texts(trace, &group->targets));
        print_member(out, "end", node_end_text(trace, node));
        print_effects(out, trace, group);
        print_children(out, trace, group);
        fputc('}', out);
    }
    fputc(']', out);
}

void print_json(FILE *out, struct trace *trace)
{
    const struct group *top = trace_fold(trace);
    fputs("{\"version\":1", out);
    print_member(out, "run", trace->run);
    print_strings(out, "gaps", trace->gaps);
    print_children(out, trace, top);
    fputs("}\n", out);
}
