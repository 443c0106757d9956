#include "setup/setup.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

#include <stdio.h>

struct setup_command {
    struct sbx_setup_order order;
    bool check;
    bool dry_run;
    bool json;
};

struct setup_outcome {
    struct sbx_setup_view view; /* the last one taken */
    struct sbx_strings changes;
    struct sbx_strings shortfalls;
    struct sbx_strings warnings;
    bool failed;
    struct sbx_error err;
};

static enum sbx_parse_result parse(struct sbx_arena *arena, struct sbx_strings args,
                                   struct setup_command *command, struct sbx_error *err)
{
    bool allow_loopback = false;
    const struct sbx_option options[] = {
        {"--check", NULL, "compare the live state with a complete set-up", .flag = &command->check},
        {"--remove", NULL, "undo everything that sbx has changed", .flag = &command->order.remove},
        {"--allow-loopback", NULL, "let offline commands reach this machine's own ports",
         .flag = &allow_loopback},
        {"--user", "NAME", "for another user, by name or SID; leaves that user's files alone",
         .value = &command->order.user},
        {"--dry-run", NULL, "only say what would change", .flag = &command->dry_run},
        {"--json", NULL, "print the result as JSON", .flag = &command->json},
    };
    const struct sbx_syntax syntax = {
        .name = "setup",
        .usage = "[--check | --remove] [--allow-loopback] [--user NAME] [--dry-run] [--json]",
        .about = "Creates or repairs the accounts and network filters of the elevated Windows "
                 "sandbox.\nIt asks for an administrator. On Linux, run as root, it gives sbx an "
                 "AppArmor profile\nwhere AppArmor restricts user namespaces, as on Ubuntu 24.04.",
        .example = "sbx setup --dry-run",
        .options = options,
        .option_count = SBX_COUNT(options),
    };
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, err);
    if (parsed == SBX_PARSED && command->order.remove && (command->check || allow_loopback)) {
        sbx_fail(err, "--remove cannot go with %s",
                 command->check ? "--check" : "--allow-loopback");
        return SBX_PARSE_FAILED;
    }
    if (allow_loopback)
        command->order.loopback = SBX_LOOPBACK_ALLOWED;
    else if (!command->check && !command->order.remove)
        command->order.loopback = SBX_LOOPBACK_BLOCKED;
    return parsed;
}

static void print_list(struct sbx_arena *arena, const char *heading, struct sbx_strings lines)
{
    if (lines.count > 0)
        printf("%s\n", heading);
    for (size_t i = 0; i < lines.count; i++)
        printf("  %s\n", sbx_printable(arena, lines.items[i]));
    fflush(stdout); /* before the UAC prompt, and before any error */
}

static void print_items(struct sbx_arena *arena, const struct sbx_setup_inspection *machine)
{
    for (size_t i = 0; i < machine->count; i++) {
        const struct sbx_setup_item *item = &machine->items[i];
        enum sbx_colour colour = item->status == SBX_ITEM_SKIPPED ? SBX_YELLOW : SBX_RED;
        printf("%s%-8s%s %s\n", sbx_colour(item->status == SBX_ITEM_PRESENT ? SBX_GREEN : colour),
               sbx_item_status_name(item->status), sbx_colour(SBX_PLAIN),
               sbx_printable(arena, item->title));
        if (item->detail && item->status != SBX_ITEM_MISSING)
            printf("         %s\n", sbx_printable(arena, item->detail));
    }
}

static bool carry_out(struct sbx_arena *arena, const struct setup_command *command,
                      struct setup_outcome *outcome)
{
    const struct sbx_setup_order *order = &command->order;
    struct sbx_setup_view *view = &outcome->view;
    if (!sbx_setup_look(arena, order, view, &outcome->err))
        return false;
    if (command->check) {
        outcome->shortfalls = sbx_setup_shortfalls(arena, order, view);
        outcome->warnings = sbx_setup_warnings(arena, order, view);
        return true;
    }
    if (!order->remove && !sbx_setup_may_install(&view->machine, &outcome->err))
        return false;
    outcome->changes = sbx_setup_changes(arena, order, view);
    if (!command->json)
        print_list(arena, command->dry_run ? "sbx would:" : "sbx will:", outcome->changes);
    if (command->dry_run)
        return true;

    bool applied = sbx_setup_apply(arena, order, view, &outcome->err);
    struct sbx_error second;
    sbx_print_progress(NULL);
    if (!sbx_setup_look(arena, order, view, applied ? &outcome->err : &second))
        return false;
    outcome->shortfalls = sbx_setup_shortfalls(arena, order, view);
    outcome->warnings = sbx_setup_warnings(arena, order, view);
    return applied;
}

static const char *closing_line(const struct setup_command *command,
                                const struct setup_outcome *outcome)
{
    bool remove = command->order.remove;
    if (!outcome->view.applies)
        return remove ? "Nothing needs removing." : "Nothing needs setting up on this machine.";
    if (outcome->shortfalls.count > 0)
        return remove ? "The removal is not complete."
                      : "The set-up is not complete. `sbx setup` creates or repairs it.";
    if (command->dry_run && !command->check)
        return outcome->changes.count > 0 ? "Nothing was changed." : "Nothing needs changing.";
    if (remove)
        return "Nothing of sbx's is left.";
    if (sbx_this_os == SBX_OS_LINUX)
        return "AppArmor lets this sbx make user namespaces.";
    return outcome->view.machine.allow_loopback
               ? "The elevated sandbox is set up. Offline commands can reach loopback."
               : "The elevated sandbox is set up.";
}

static void print_text(struct sbx_arena *arena, const struct setup_command *command,
                       const struct setup_outcome *outcome)
{
    if (command->check)
        print_items(arena, &outcome->view.machine);
    else if (command->order.remove)
        print_list(arena, "Still there:", outcome->shortfalls);
    else if (!outcome->failed)
        print_list(arena, "Not as it should be:", outcome->shortfalls);
    if (!outcome->failed && outcome->shortfalls.count == 0)
        print_list(arena, "The sandbox works without these, which are not as they should be:",
                   outcome->warnings);
    if (!outcome->failed)
        printf("%s\n", closing_line(command, outcome));
}

static void print_json(struct sbx_arena *arena, const struct setup_command *command,
                       const struct setup_outcome *outcome, bool ok)
{
    const char *action = command->order.remove ? "remove" : "install";
    json_t *document = json_pack(
        "{s:s, s:s, s:b, s:b, s:b, s:o, s:o, s:o, s:o}", "schema", "sbx-setup-result/1", "action",
        command->check ? "check" : action, "dry_run", command->dry_run, "applies",
        outcome->view.applies, "ok", ok, "changes", sbx_json_texts(outcome->changes), "problems",
        sbx_json_texts(outcome->shortfalls), "warnings", sbx_json_texts(outcome->warnings), "error",
        sbx_json_text(outcome->failed ? outcome->err.message : NULL));
    json_object_update_new(document, sbx_setup_inspection_to_json(&outcome->view.machine));
    sbx_print_json(sbx_json_keep(arena, document));
}

int sbx_command_setup(struct sbx_arena *arena, struct sbx_strings args)
{
    struct setup_command command = {
        .order = {.progress = sbx_print_progress, .warn = sbx_print_warning}};
    struct setup_outcome outcome = {0};
    enum sbx_parse_result parsed = parse(arena, args, &command, &outcome.err);
    if (parsed == SBX_PARSED_HELP)
        return SBX_EXIT_FINE;
    if (parsed == SBX_PARSE_FAILED)
        return sbx_print_error(&outcome.err, SBX_EXIT_BAD_INPUT);

    outcome.failed = !carry_out(arena, &command, &outcome);
    bool ok = !outcome.failed && outcome.shortfalls.count == 0;
    if (command.json)
        print_json(arena, &command, &outcome, ok);
    else
        print_text(arena, &command, &outcome);
    if (outcome.failed)
        return sbx_print_error(&outcome.err, SBX_EXIT_FOUND_PROBLEM);
    return ok ? SBX_EXIT_FINE : SBX_EXIT_FOUND_PROBLEM;
}
