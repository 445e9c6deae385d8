#include "trace/report.h"

#include "common/memory.h"
#include "trace/diff.h"
#include "trace/style.h"

bool has_questions(const struct questions *questions)
{
    return questions->why.count || questions->diffs || questions->checks;
}

static void answer_why(struct report *report, struct trace *trace, const char *asked)
{
    struct numbers variables = why_variables(trace, asked);
    if (!variables.count)
        words_add(&report->notes, format("No exported variable matches %s.", typed_word(asked)));
    for (size_t i = 0; i < variables.count; i++) {
        struct answer answer = why_answer(trace, asked, variables.at[i], &report->advice);
        APPEND(report->answers, report->answer_count, answer);
    }
}

struct report report_make(struct trace *trace, struct questions questions)
{
    struct report report = {questions, .missing = missing_find(trace)};
    for (size_t i = 0; i < questions.why.count; i++)
        answer_why(&report, trace, questions.why.at[i]);
    if (questions.diffs) {
        report.comparison = compare(trace, (struct focus){0, questions.is_verbose}, &report.advice);
        struct words unknown = unknowns_sentences(trace, &report.comparison.subjects.unknowns);
        words_add_all(&report.notes, words_vector(&unknown));
    }
    if (questions.checks)
        report.check = check_trace(trace, &report.missing);
    else /* there, these are faults */
        words_add_all(&report.notes, words_vector(&report.missing.short_launches));
    words_add_all(&report.notes, words_vector(&report.missing.silent_hops));
    const struct node *root = &trace->nodes[trace->nodes[0].first_child];
    if (!questions.checks && receivers_in(trace) == RECEIVER_COMMAND &&
        root->end_kind != END_STOPPED)
        words_add(&report.notes,
                  printable(format("No rank was seen. Nothing is known of what %s starts by an ssh "
                                   "library or through a "
                                   "daemon; " SAVE_ADVICE ".",
                                   node_name(trace, root))));
    return report;
}

static void print_lines(FILE *out, const char *prefix, const struct words *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        fprintf(out, "%s%s\n", prefix, lines->at[i]);
}

void print_report(FILE *out, struct trace *trace, struct report *report)
{
    for (size_t i = 0; i < report->answer_count; i++)
        print_answer(out, trace, &report->answers[i], &report->missing);
    print_differences(out, trace, &report->comparison, report->questions.is_verbose);
    if (report->comparison.receiver_count && !report->comparison.count)
        print_likeness(out, &report->comparison);
    print_lines(out, format("%s ", styled(out, STYLE_RED, "Failed:")), &report->check.faults);
    if (report->questions.checks && !report->check.faults.count)
        fprintf(out, "%s %s, with everything that the rules call for.\n",
                styled(out, STYLE_GREEN, "Passed:"),
                counted(report->missing.ranks_seen, "rank", "ranks"));
    print_lines(out, "", &report->check.remarks);
    print_lines(out, "", &report->notes);
    print_gaps(out, trace);
    print_lines(out, "", &report->advice.unmended);
    const char *command = advice_command(&report->advice, report->questions.call);
    if (command && report->questions.call.unset.count)
        fprintf(out,
                "In the next line, variables stand for the secrets in your call. First set %s.\n",
                words_join(&report->questions.call.unset, ", "));
    if (command)
        fprintf(out, "To %s it:  %s\n",
                report->questions.diffs || report->advice.ranks.count ? "mend" : "keep",
                styled(out, STYLE_GREEN, command));
}
