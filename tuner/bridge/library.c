/* The library and the tuning database, for Lua. A call is a note, as a workload file has it. */
#include "bridge.h"
#include "check/check.h"
#include "cli/problem.h"
#include "operations/operation.h"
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

/* device_id(arguments, handle): as problem_device_id. */
static int device_id(lua_State *lua) {
    json_auto_t *arguments = bridge_argument(lua, 1);
    lua_pushstring(lua, problem_device_id(arguments, lua_touserdata(lua, 2)));
    return 1;
}

/* probe(part): whether it is there, and the finding. */
static int probe(lua_State *lua) {
    const char *finding;
    lua_pushboolean(lua, workbench_probe(lua_tostring(lua, 1), &finding));
    lua_pushstring(lua, finding);
    return 2;
}

static int has_compiler(lua_State *lua) {
    lua_pushboolean(lua, workbench_probe("cc", &(const char *){NULL}));
    return 1;
}

/* ---- Calls -------------------------------------------------------------- */

/* That of the first argument, until the next is read. NULL, with tunedb_error(), if it is none. */
static owned_call *read_call(lua_State *lua, ak_device *device) {
    static json_t *note;
    static owned_call parsed;
    json_decref(note);
    note = bridge_argument(lua, 1);
    return workload_parse(note, device, &parsed) ? &parsed : NULL;
}

/* describe(arguments, type, shape): the note of the call that the options of a problem make. */
static int describe(lua_State *lua) {
    json_auto_t *arguments = bridge_argument(lua, 1);
    ak_type type = parse_type("types", lua_tostring(lua, 2), AK_NONE);
    array_shape shape;
    owned_call problem;
    parse_insist(parse_shape("shapes", lua_tostring(lua, 3), &shape));
    problem_describe(arguments, NULL, type, &shape, &problem);
    problem.options.algorithm = NULL;
    if (workbench_problem(&problem.call, &problem.key)) return bridge_return(lua, NULL, ak_error());
    json_t *note = workbench_to_json(&problem.call);
    bridge_require(lua, note, "the source text is not UTF-8");
    return bridge_return(lua, note, NULL);
}

/* recorded(arguments): as recorded_list. */
static int list_recorded(lua_State *lua) {
    json_auto_t *arguments = bridge_argument(lua, 1);
    return bridge_return(lua, recorded_list(arguments), NULL);
}

/* problem(note): its key in the database, and more. It `must_repeat` if Auto takes no algorithm
 * for it whose rounding varies. */
static int describe_problem(lua_State *lua) {
    const owned_call *parsed = read_call(lua, NULL);
    if (!parsed) return bridge_return(lua, NULL, tunedb_error());
    char label[WORKLOAD_LABEL_SIZE];
    workload_label(parsed, label);
    bool must_repeat = parsed->call.operation == AK_SCAN && float_rules_govern(&parsed->call);
    json_t *problem =
        json_pack("{so so sI sb}", "key", tunedb_problem_to_json(&parsed->key), "label",
                  tunedb_text(console_printable(label)), "bytes",
                  (json_int_t)owned_call_bytes(parsed, 0), "must_repeat", must_repeat);
    return bridge_return(lua, problem, NULL);
}

/* variants(note, handle): as workbench_variants. */
static int list_variants(lua_State *lua) {
    const owned_call *parsed = read_call(lua, lua_touserdata(lua, 2));
    json_t *variants = NULL;
    if (parsed) workbench_variants(&parsed->call, &variants);
    return bridge_return(lua, variants, parsed ? ak_error() : tunedb_error());
}

/* generate(note, handle, algorithm or nil for Auto): as workbench_generate. After the reason for a
 * failure comes "mistake" if a template is at fault, or "refusal" if the call is not. */
static int generate(lua_State *lua) {
    owned_call *parsed = read_call(lua, lua_touserdata(lua, 2));
    json_t *generated = NULL;
    if (!parsed) return bridge_return(lua, NULL, tunedb_error());
    parsed->options.algorithm = lua_tostring(lua, 3);
    ak_status status = workbench_generate(&parsed->call, NULL, &generated);
    int count = bridge_return(lua, generated, ak_error());
    lua_pushstring(lua, status == AK_ERR_COMPILE       ? "mistake"
                        : status == AK_ERR_UNSUPPORTED ? "refusal"
                                                       : NULL);
    return count + 1;
}

/* why(note): that of a real plan of it for the host. */
static int why(lua_State *lua) {
    const owned_call *parsed = read_call(lua, NULL);
    ak_plan *plan;
    if (!parsed || owned_call_plan(&parsed->call, NULL, &plan))
        return bridge_return(lua, NULL, parsed ? ak_error() : tunedb_error());
    lua_pushstring(lua, ak_plan_get(plan, "why"));
    ak_plan_destroy(plan);
    return 1;
}

/* usual_problems(): the `note` and the `seconds` of each, in order of importance. */
static int list_usual_problems(lua_State *lua) {
    json_t *problems = json_array();
    const tuner_operation *operation;
    owned_call made;
    for (usual_rank rank = USUAL_HEADLINE; rank <= USUAL_RARE; rank++)
        for (int32_t id = 1; (operation = tuner_operation_find(id)); id++)
            for (const usual_problem *usual = operation->usual; usual && usual->type; usual++) {
                if (usual->rank != rank) continue;
                tuner_operation_describe(operation, usual, NULL, 0, &made);
                json_array_append_new(problems,
                                      json_pack("{so sf}", "note", workbench_to_json(&made.call),
                                                "seconds", usual->seconds));
            }
    return bridge_return(lua, problems, NULL);
}

/* limit_of(operation): "copy", "read" or nil. */
static int limit_of(lua_State *lua) {
    static const char *const limits[LIMIT_NONE + 1] = {
        [LIMIT_COPY] = "copy", [LIMIT_READ] = "read"};
    const char *name, *limit = NULL;
    for (int32_t id = 1; (name = workbench_operation_name(id)); id++)
        if (!strcmp(name, lua_tostring(lua, 1))) limit = limits[tuner_operation_find(id)->limit];
    lua_pushstring(lua, limit);
    return 1;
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
        return bridge_return(lua, json_incref(tree), tunedb_error());
    char *text = console_allocated(json_dumps(tree, JSON_INDENT(1)));
    lua_pushfstring(lua, "%s\n", text);
    free(text);
    return 1;
}

/* Takes the database, which may be NULL. */
static void merge(tunedb *database, json_t *document, const char *name) {
    if (!database || !tunedb_import(database, document))
        console_give_up("nothing was imported from %s: %s", name, tunedb_error());
    tunedb_close(database);
}

/* import(file): what it holds. */
static int import(lua_State *lua) {
    const char *name = lua_tostring(lua, 1);
    json_t *document = tunedb_document_read(&tunedb_export_format, name);
    /* A rehearsal in memory, so that a bad file does not so much as create the database. */
    if (document) merge(tunedb_open("", TUNEDB_READ), document, name);
    if (document) merge(open_database(TUNEDB_WRITE), document, name);
    return bridge_return(lua, document, tunedb_error());
}

/* The rest open the database for writing, and raise an error if they fail. */

static int require(lua_State *lua, bool has_succeeded) {
    return bridge_require(lua, has_succeeded, tunedb_error());
}

static tunedb *database(lua_State *lua) {
    static tunedb *opened;
    require(lua, opened || (opened = open_database(TUNEDB_WRITE)));
    return opened;
}

static const tunedb_problem *key_of_note(lua_State *lua) {
    const owned_call *parsed = read_call(lua, NULL);
    require(lua, parsed);
    return &parsed->key;
}

/* begin_run(handle): the run, and when it started. */
static int begin_run(lua_State *lua) {
    tunedb_device identity = workbench_identity(lua_touserdata(lua, 1));
    tunedb_run *run = lua_newuserdatauv(lua, sizeof *run, 0);
    require(lua, tunedb_begin_run(database(lua), &identity, AKTUNE_VERSION, run));
    lua_pushstring(lua, run->started);
    return 2;
}

/* These take a note, and then a run and a row if they need them. */

static int add_measurement(lua_State *lua) {
    json_auto_t *row = bridge_argument(lua, 3);
    return require(
        lua, tunedb_add_measurement(database(lua), lua_touserdata(lua, 2), key_of_note(lua), row));
}

static int set_tuning(lua_State *lua) {
    json_auto_t *row = bridge_argument(lua, 3);
    return require(lua,
                   tunedb_set_tuning(database(lua), lua_touserdata(lua, 2), key_of_note(lua), row));
}

static int refile(lua_State *lua) {
    json_auto_t *note = bridge_argument(lua, 1);
    return require(lua, tunedb_refile(database(lua), note, key_of_note(lua)));
}

static int history(lua_State *lua) {
    json_t *known = tunedb_history(database(lua), lua_touserdata(lua, 2), key_of_note(lua));
    return known ? bridge_return(lua, known, NULL) : require(lua, false);
}

const luaL_Reg bridge_library[] = {
    {"list_devices", list_devices},
    {"open", open_device},
    {"close", close_device},
    {"setting", setting},
    {"set", set},
    {"device_id", device_id},
    {"probe", probe},
    {"has_compiler", has_compiler},
    {"describe", describe},
    {"recorded", list_recorded},
    {"problem", describe_problem},
    {"variants", list_variants},
    {"generate", generate},
    {"why", why},
    {"usual_problems", list_usual_problems},
    {"cases", check_list_cases},
    {"limit_of", limit_of},
    {"seal", seal},
    {"export", export},
    {"import", import},
    {"begin_run", begin_run},
    {"add_measurement", add_measurement},
    {"set_tuning", set_tuning},
    {"refile", refile},
    {"history", history},
    {NULL, NULL},
};
