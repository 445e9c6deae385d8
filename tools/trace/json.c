#include "trace/tree.h"

#include "trace/fold.h"

/* 0 if text does not begin with a valid UTF-8 character beyond ASCII. */
static size_t character_size(const unsigned char *text)
{
    size_t size = text[0] < 0xc2   ? 0
                  : text[0] < 0xe0 ? 2
                  : text[0] < 0xf0 ? 3
                  : text[0] < 0xf5 ? 4
                                   : 0;
    uint32_t code = text[0] & (0xffU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    uint32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0xa0;
    return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

/* A byte that is not UTF-8 becomes the character with its number. */
static void print_string(FILE *out, const char *text)
{
    if (!text) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t size = character_size(at);
        if (size)
            fwrite(at, 1, size, out);
        else
            fprintf(out,
                    *at < ' ' || *at > '~'        ? "\\u%04x"
                    : text_has("\"\\", (char)*at) ? "\\%c"
                                                  : "%c",
                    *at);
        at += size ? size : 1;
    }
    fputc('"', out);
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
