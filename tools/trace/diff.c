#include "trace/diff.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "trace/style.h"
#include "trace/values.h"

enum {
    MOST_BLOCKS = 8,
    MOST_ROWS = 12,
    MOST_NAMES = 40,
    MOST_UNFOLDED = 3, /* names that one hop has lost or added */
    LABEL_WIDTH = 17,
    TEXT_WIDTH = 40,
};

enum form {
    FORM_CHANGED,
    FORM_ADDED,
    FORM_LOST,
};

struct row {
    struct difference *difference;
    const char *label, *hops;
    enum form form;
};

struct printer {
    FILE *out;
    struct trace *trace;
    const struct comparison *comparison;
    bool is_whole;
};

const char *hops_text(const struct trace *trace, struct difference *difference)
{
    struct words parts = {0};
    for (char *const *it = words_vector(&difference->hops); *it; it++)
        words_add(&parts,
                  IS_ANY(span_of(*it), HOP_OF_LOGIN, HOP_OF_FILES)
                      ? format("%s on %s", *it, hosts_text(trace, &difference->members.hosts))
                      : printable(*it));
    return parts.count ? words_join(&parts, ", then ") : "no record tells the hop";
}

static int compare_blocks(const struct difference *first, const struct difference *second)
{
    const uint64_t keys[][2] = {{first->kind, second->kind},
                                {first->members.count, second->members.count},
                                {first->launch, second->launch},
                                {first->first_member, second->first_member},
                                {first->membership, second->membership}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *first = left, *second = right;
    int order = compare_blocks(first->difference, second->difference);
    order = order ? order : (int)first->form - (int)second->form;
    order = order || first->form == FORM_CHANGED ? order : strcmp(first->hops, second->hops);
    return order ? order : strcmp(first->label, second->label);
}

static const char *noun_of(const struct comparison *comparison, bool is_plural)
{
    if (comparison->receiver_kind == RECEIVER_RANK)
        return is_plural ? "ranks" : "rank";
    return comparison->receiver_kind == RECEIVER_COMMAND ? "command"
           : is_plural                                   ? "remote commands"
                                                         : "remote command";
}

static const char *who(const struct printer *printer, struct difference *difference)
{
    const struct comparison *comparison = printer->comparison;
    const struct launch_subjects *launch = &comparison->subjects.launches[difference->launch];
    struct members *members = &difference->members;
    size_t total = difference->kind <= DIFFERS_IN_EACH && !difference->is_inside
                       ? launch->receiver_count
                       : comparison->receiver_count;
    const char *noun = noun_of(comparison, members->count > 1),
               *hosts = hosts_text(printer->trace, &members->hosts);
    const char *text = members->count == total && !comparison->subjects.unknowns.count
                           ? (total > 2 ? format("All %zu %s", total, noun)
                                        : format(total == 2 ? "Both %s" : "The %s", noun))
                       : members->ranks.count
                           ? format("%s (on %s)", capitalized(ranks_text(&members->ranks)), hosts)
                           : format("The %s on %s", noun, hosts);
    return styled(printer->out, STYLE_BOLD,
                  difference->is_inside ? format("%s, in %s,", text, printable(launch->name))
                                        : text);
}

static const char *source_of(const struct difference *difference)
{
    return difference->kind == DIFFERS_FROM_SHELL ? "your shell" : "what the job had set";
}

static void print_heading(const struct printer *printer, struct difference *difference)
{
    const struct subjects *subjects = &printer->comparison->subjects;
    const struct launch_subjects *launch = &subjects->launches[difference->launch];
    bool is_within = difference->kind <= DIFFERS_IN_EACH;
    size_t count = difference->members.count, total = launch->receiver_count;
    const char *from = !is_within                            ? source_of(difference)
                       : difference->kind == DIFFERS_IN_EACH ? "each other"
                       : total - count == 1                  ? "the other one"
                                            : format("the other %zu", total - count);
    const char *where = is_within && subjects->real_launches > 1 && launch->number
                            ? format(", in launch %u (%s)", launch->number, printable(launch->name))
                            : "";
    fprintf(printer->out, "%s differ%s from %s%s:\n", who(printer, difference),
            count == 1 ? "s" : "", from, where);
}

static const char *one_value(const struct printer *printer, uint32_t variable, uint32_t hash,
                             uint32_t other)
{
    if (trait_of(printer->trace, variable))
        return printable(trait_text(printer->trace, variable, hash, other));
    return value_meaning(printer->trace, variable, hash)
               ? value_text(printer->trace, variable, hash)
               : "unset";
}

static const char *values_text(const struct printer *printer, const struct row *row)
{
    const struct difference *it = row->difference;
    if (it->kind == DIFFERS_IN_EACH)
        return format("%zu values%s", it->holders,
                      it->is_in_doubt ? ", perhaps only by rank or host" : "");
    const char *list = row->form == FORM_LOST
                           ? NULL
                           : list_change_text(printer->trace, it->variable, it->wanted, it->got);
    const char *got = one_value(printer, it->variable, it->got, it->wanted),
               *wanted = one_value(printer, it->variable, it->wanted, it->got);
    size_t others =
        printer->comparison->subjects.launches[it->launch].receiver_count - it->members.count;
    const char *whose = it->kind != DIFFERS_FROM_OTHERS
                            ? (it->kind == DIFFERS_FROM_SHELL ? "in your shell" : "in the job")
                        : it->holders < others ? format("in %zu of the others", it->holders)
                        : others == 1          ? "in the other"
                                               : "in the others";
    if (list)
        return list;
    if (row->form == FORM_CHANGED && (!got || !wanted))
        return got ? got : "another value";
    return format("%s; %s %s", got ? got : "set", wanted ? wanted : "set", whose);
}

static void print_row(const struct printer *printer, const char *label, const char *text,
                      const char *hops)
{
    fprintf(printer->out, "  %-*s %-*s  %s\n", LABEL_WIDTH, label, TEXT_WIDTH, text,
            styled(printer->out, STYLE_YELLOW, hops));
}

/* Returns how many rows have the first one's form and hops. */
static size_t names_alike(const struct row *rows, size_t count, struct words *names)
{
    for (size_t i = 0;
         i < count && rows[i].form == rows->form && text_equal(rows[i].hops, rows->hops); i++)
        words_add(names, rows[i].label);
    return names->count;
}

static void print_block(const struct printer *printer, const struct row *rows, size_t count)
{
    struct difference *first = rows->difference;
    bool is_within = first->kind <= DIFFERS_IN_EACH;
    if (is_within || rows->form != FORM_LOST)
        print_heading(printer, first);
    for (size_t i = 0, shown = 0, step; i < count; i += step) {
        struct words names = {0};
        step = rows[i].form == FORM_CHANGED ? 1 : names_alike(rows + i, count - i, &names);
        const char *some = some_of(&names, printer->is_whole ? SIZE_MAX : MOST_NAMES);
        if (rows[i].form == FORM_LOST && !is_within) {
            fprintf(printer->out, "%s lack%s, from %s:  %s    %s\n", who(printer, first),
                    first->members.count == 1 ? "s" : "", source_of(first), some,
                    styled(printer->out, STYLE_YELLOW, rows[i].hops));
        } else if (step > MOST_UNFOLDED && !printer->is_whole) {
            print_row(printer, rows[i].form == FORM_LOST ? "unset:" : "set:", some, rows[i].hops);
        } else if (step = 1, printer->is_whole || shown++ < MOST_ROWS) {
            print_row(printer, printable(rows[i].label), values_text(printer, &rows[i]),
                      rows[i].hops);
        } else if (shown == MOST_ROWS + 1) {
            fputs("  ... and more; -v shows all\n", printer->out);
        }
    }
}

void print_differences(FILE *out, struct trace *trace, const struct comparison *comparison,
                       bool is_whole)
{
    struct printer printer = {out, trace, comparison, is_whole};
    struct row *rows = allocate(comparison->count * sizeof *rows);
    for (size_t i = 0; i < comparison->count; i++) {
        struct difference *it = &comparison->differences[i];
        bool is_variable = !trait_of(trace, it->variable) && it->kind != DIFFERS_IN_EACH;
        rows[i] = (struct row){
            it, subject_label(trace, it->variable), hops_text(trace, it),
            is_variable && !value_meaning(trace, it->variable, it->got)      ? FORM_LOST
            : is_variable && !value_meaning(trace, it->variable, it->wanted) ? FORM_ADDED
                                                                             : FORM_CHANGED};
    }
    qsort(rows, comparison->count, sizeof *rows, compare_rows);
    size_t blocks[2] = {0, 0}; /* within launches, and against the shell */
    for (size_t first = 0, end = 0; first < comparison->count; first = end) {
        while (end < comparison->count &&
               !compare_blocks(rows[first].difference, rows[end].difference))
            end++;
        if (blocks[rows[first].difference->kind > DIFFERS_IN_EACH]++ < MOST_BLOCKS || is_whole)
            print_block(&printer, rows + first, end - first);
    }
    if (!is_whole && (blocks[0] > MOST_BLOCKS || blocks[1] > MOST_BLOCKS))
        fputs("... and more groups differ; -v shows all\n", out);
}

void print_likeness(FILE *out, const struct comparison *comparison)
{
    size_t count = comparison->receiver_count;
    struct words programs = comparison->subjects.static_programs;
    const char *from = !comparison->has_shell ? "each other"
                       : count == 1           ? "your shell"
                                              : "each other or from your shell";
    fprintf(out, "%s not differ from %s%s.\n",
            count == 1 ? format("The %s does", noun_of(comparison, false))
                       : format("The %zu %s%s do", count,
                                comparison->subjects.unknowns.count ? "known " : "",
                                noun_of(comparison, true)),
            from,
            programs.count ? format(", but the trace lacks the libraries of %s",
                                    some_of(&programs, MOST_UNFOLDED))
                           : "");
}
