/* The library and the tuning database, for Lua. A call is a note or a draft: see workload.h. */
#include "bridge.h"
#include "codegen.h"
#include "verify/float_rules.h"
#include "workload.h"

#include <stdlib.h>

/* ---- Devices ------------------------------------------------------------ */

static int list_devices(lua_State *lua) {
    json_t *ids = json_array();
    const char *id;
    for (int k = 0; (id = ak_device_list(k)); k++) json_array_append_new(ids, json_string(id));
    return bridge_return(lua, ids, NULL);
}

/* open(name): a table that describes the device, and has its `handle`. */
static int open_device(lua_State *lua) {
    ak_device *device;
    json_t *facts;
    if (ak_device_open(lua_tostring(lua, 1), &device) || workbench_facts(device, &facts))
        return bridge_return(lua, NULL, ak_error());
    tunedb_device identity = workbench_identity(device);
    json_t *description = tunedb_device_to_json(&identity);
    json_object_set_new(description, "facts", facts);
    json_object_set_new(description, "is_gpu", json_boolean(workbench_is_gpu(device)));
    bridge_return(lua, description, NULL);
    lua_pushlightuserdata(lua, device);
    lua_setfield(lua, -2, "handle");
    return 1;
}

static int close_device(lua_State *lua) {
    ak_device_close(lua_touserdata(lua, 1));
    return 0;
}

/* setting(key, handle if not the host's) */
static int setting(lua_State *lua) {
    lua_pushstring(lua, ak_device_get(lua_touserdata(lua, 2), lua_tostring(lua, 1)));
    return 1;
}

/* set(key, value), for the host. */
static int set(lua_State *lua) {
    ak_status status = ak_device_set(NULL, lua_tostring(lua, 1), lua_tostring(lua, 2));
    return bridge_return(lua, status ? NULL : json_true(), ak_error());
}

/* probe(part): whether it is there, and the finding. */
static int probe(lua_State *lua) {
    const char *finding;
    lua_pushboolean(lua, workbench_probe(lua_tostring(lua, 1), &finding));
    lua_pushstring(lua, finding);
    return 2;
}

/* ---- Calls -------------------------------------------------------------- */

/* That of the first argument, until the next is read. NULL, with failure_text(), if it is none. */
static owned_call *read_call(lua_State *lua, ak_device *device) {
    static json_t *note;
    static owned_call parsed;
    json_decref(note);
    note = bridge_argument(lua, 1);
    return workload_parse_draft(note, device, &parsed) ? &parsed : NULL;
}

owned_call *bridge_call(lua_State *lua, ak_device *device) {
    owned_call *parsed = read_call(lua, device);
    bridge_require(lua, parsed, failure_text());
    return parsed;
}

/* note_of(draft): as a recording would have it, if the library takes the call. */
static int note_of(lua_State *lua) {
    owned_call *parsed = bridge_call(lua, NULL);
    if (workbench_problem(&parsed->call, &parsed->key)) return bridge_return(lua, NULL, ak_error());
    json_t *note = workbench_to_json(&parsed->call);
    bridge_require(lua, note, "the source text is not UTF-8");
    return bridge_return(lua, note, NULL);
}

/* workload(path): as workload_read. */
static int read_workload(lua_State *lua) {
    return bridge_return(lua, workload_read(lua_tostring(lua, 1)), failure_text());
}

/* problem(note): its key in the database, and more. It `must_repeat` if Auto takes no algorithm
 * for it whose rounding varies. */
static int describe_problem(lua_State *lua) {
    const owned_call *parsed = read_call(lua, NULL);
    if (!parsed) return bridge_return(lua, NULL, failure_text());
    bool must_repeat = parsed->call.operation == AK_SCAN && float_rules_govern(&parsed->call);
    json_t *problem =
        json_pack("{so sI sb}", "key", tunedb_problem_to_json(&parsed->key), "bytes",
                  (json_int_t)owned_call_bytes(parsed, 0), "must_repeat", must_repeat);
    return bridge_return(lua, problem, NULL);
}

/* After the reason for a failure comes "mistake" if a template is at fault, or "refusal" if the
 * call is not. */
static int return_from_templates(lua_State *lua, ak_status status, json_t *result) {
    if (!status) return bridge_return(lua, result, NULL);
    bridge_return(lua, NULL, ak_error());
    lua_pushstring(lua, status == AK_ERR_COMPILE       ? "mistake"
                        : status == AK_ERR_UNSUPPORTED ? "refusal"
                                                       : NULL);
    return 3;
}

/* variants(call, handle): as workbench_variants. */
static int list_variants(lua_State *lua) {
    const owned_call *parsed = read_call(lua, lua_touserdata(lua, 2));
    json_t *variants = NULL;
    if (!parsed) return bridge_return(lua, NULL, failure_text());
    ak_status status = workbench_variants(&parsed->call, &variants);
    return return_from_templates(lua, status, variants);
}

/* generate(call, handle, algorithm or nil for Auto, target or nil): as workbench_generate. */
static int generate(lua_State *lua) {
    owned_call *parsed = read_call(lua, lua_touserdata(lua, 2));
    json_t *generated = NULL;
    if (!parsed) return bridge_return(lua, NULL, failure_text());
    parsed->options.algorithm = lua_tostring(lua, 3);
    ak_status status = workbench_generate(&parsed->call, lua_tostring(lua, 4), &generated);
    return return_from_templates(lua, status, generated);
}

/* plan(call, handle, algorithm): what a real plan of it tells. */
static int describe_plan(lua_State *lua) {
    ak_plan *plan;
    if (workbench_plan(&bridge_call(lua, lua_touserdata(lua, 2))->call, lua_tostring(lua, 3),
                       &plan))
        return bridge_return(lua, NULL, ak_error());
    json_t *choice =
        json_pack("{ss ss so sI}", "algorithm", ak_plan_get(plan, "algorithm"), "origin",
                  ak_plan_get(plan, "origin"), "why", tunedb_text(ak_plan_get(plan, "why")),
                  "workspace_bytes", (json_int_t)ak_plan_workspace(plan));
    ak_plan_destroy(plan);
    return bridge_return(lua, choice, NULL);
}

/* float_rules(call, handle): their bits, if they govern it. */
static int list_float_rules(lua_State *lua) {
    if (!float_rules_govern(&bridge_call(lua, NULL)->call)) return 0;
    json_t *rules =
        json_pack("{si si si si si si si}", "causal", RULE_CAUSAL, "monotone", RULE_MONOTONE,
                  "loop", RULE_LOOP, "growth", RULE_GROWTH, "order", RULE_ORDER, "bound",
                  RULE_BOUND, "of_auto", float_rules_on(lua_touserdata(lua, 2)));
    return bridge_return(lua, rules, NULL);
}

/* resources(target, source): as workbench_resources. */
static int report_resources(lua_State *lua) {
    char *report = NULL;
    ak_status status = workbench_resources(lua_tostring(lua, 1), lua_tostring(lua, 2), &report);
    json_t *text = status ? NULL : tunedb_text(report);
    free(report);
    return bridge_return(lua, text, ak_error());
}

/* ask_templates(folder of variants, question, request): as codegen_ask. */
static int ask_templates(lua_State *lua) {
    json_t *answer = NULL;
    codegen_ask(lua_tostring(lua, 1), lua_tostring(lua, 2), bridge_argument(lua, 3), &answer);
    return bridge_return(lua, answer, failure_text());
}

static int seal(lua_State *lua) {
    json_auto_t *choice = bridge_argument(lua, 1);
    return bridge_return(lua, workbench_seal(choice), NULL);
}

/* ---- The database ------------------------------------------------------- */

static tunedb *open_database(tunedb_access access) {
    const char *path = ak_device_get(NULL, "tunedb");
    return tunedb_open(path ? path : "", access);
}

/* export(with_measurements, as_text) */
static int export(lua_State *lua) {
    tunedb *database = open_database(TUNEDB_READ);
    json_auto_t *tree = database ? tunedb_export(database, lua_toboolean(lua, 1)) : NULL;
    tunedb_close(database);
    if (!tree || !lua_toboolean(lua, 2))
        return bridge_return(lua, json_incref(tree), failure_text());
    char *text = console_allocated(json_dumps(tree, JSON_INDENT(1)));
    lua_pushfstring(lua, "%s\n", text);
    free(text);
    return 1;
}

/* Takes the database, which may be NULL. */
static void merge(tunedb *database, json_t *document, const char *name) {
    if (!database || !tunedb_import(database, document))
        console_give_up("nothing was imported from %s: %s", name, failure_text());
    tunedb_close(database);
}

/* import(file): what it holds. */
static int import(lua_State *lua) {
    const char *name = lua_tostring(lua, 1);
    json_t *document = tunedb_document_read(&tunedb_export_format, name);
    /* A rehearsal in memory, so that a bad file does not so much as create the database. */
    if (document) merge(tunedb_open("", TUNEDB_READ), document, name);
    if (document) merge(open_database(TUNEDB_WRITE), document, name);
    return bridge_return(lua, document, failure_text());
}

/* The rest open the database for writing, and raise an error if they fail. */

static int require(lua_State *lua, bool has_succeeded) {
    return bridge_require(lua, has_succeeded, failure_text());
}

static tunedb *database(lua_State *lua) {
    static tunedb *opened;
    require(lua, opened || (opened = open_database(TUNEDB_WRITE)));
    return opened;
}

/* begin_run(handle): the run, and when it started. */
static int begin_run(lua_State *lua) {
    tunedb_device identity = workbench_identity(lua_touserdata(lua, 1));
    tunedb_run *run = lua_newuserdatauv(lua, sizeof *run, 0);
    require(lua, tunedb_begin_run(database(lua), &identity, AKTUNE_VERSION, run));
    lua_pushstring(lua, run->started);
    return 2;
}

/* add_problem(run, problem) */
static int add_problem(lua_State *lua) {
    json_auto_t *problem = bridge_argument(lua, 2);
    return require(lua, tunedb_add_problem(database(lua), lua_touserdata(lua, 1), problem));
}

/* refile(note, key) */
static int refile(lua_State *lua) {
    json_auto_t *note = bridge_argument(lua, 1), *key = bridge_argument(lua, 2);
    return require(lua, tunedb_refile(database(lua), note, key));
}

/* history(run, key) */
static int history(lua_State *lua) {
    json_auto_t *key = bridge_argument(lua, 2);
    json_t *known = tunedb_history(database(lua), lua_touserdata(lua, 1), key);
    return known ? bridge_return(lua, known, NULL) : require(lua, false);
}

const luaL_Reg bridge_library[] = {
    {"list_devices", list_devices},
    {"open", open_device},
    {"close", close_device},
    {"setting", setting},
    {"set", set},
    {"probe", probe},
    {"note_of", note_of},
    {"workload", read_workload},
    {"problem", describe_problem},
    {"variants", list_variants},
    {"generate", generate},
    {"plan", describe_plan},
    {"float_rules", list_float_rules},
    {"resources", report_resources},
    {"ask_templates", ask_templates},
    {"seal", seal},
    {"export", export},
    {"import", import},
    {"begin_run", begin_run},
    {"add_problem", add_problem},
    {"refile", refile},
    {"history", history},
    {NULL, NULL},
};
