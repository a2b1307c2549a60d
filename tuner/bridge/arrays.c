/* Host arrays without gaps, and their scan through the public API, for Lua. An array is a table of
 * `type`, `shape` and `is_fortran`; allocate() adds `count` and `elements`. Positions in memory
 * count from 1. These functions raise an error if they fail. */
#include "bridge.h"
#include "verify/grid.h"
#include "verify/test_case.h"
#include "workload.h"

#include <inttypes.h>

/* ---- Memory ------------------------------------------------------------- */

size_t bridge_array_bytes(const ak_array *array) {
    return (size_t)grid_of(array, 0).positions.count * ak_type_size(array->type);
}

const ak_array *bridge_array(lua_State *lua, int index) {
    lua_getfield(lua, index, "elements");
    const ak_array *array = lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return array;
}

/* That of the first argument, with no data. */
static ak_array read_layout(lua_State *lua) {
    json_auto_t *layout = bridge_argument(lua, 1);
    json_auto_t *note = json_pack("{sO sO}", "type", json_object_get(layout, "type"), "shape",
                                  json_object_get(layout, "shape"));
    ak_array view = {0};
    bridge_require(lua, workload_parse_array(note, NULL, &view), failure_text());
    int64_t stride = (int64_t)ak_type_size(view.type);
    for (int axis = 0; member_flag(layout, "is_fortran") && axis < view.rank; axis++) {
        view.strides[axis] = stride;
        stride *= view.shape[axis];
    }
    return view;
}

static int bytes_of(lua_State *lua) {
    ak_array view = read_layout(lua);
    lua_pushinteger(lua, (lua_Integer)bridge_array_bytes(&view));
    return 1;
}

/* allocate(array) returns it. */
static int allocate(lua_State *lua) {
    ak_array view = read_layout(lua);
    ak_array *array = lua_newuserdatauv(lua, sizeof view + bridge_array_bytes(&view), 0);
    *array = view;
    array->data = array + 1;
    lua_setfield(lua, 1, "elements");
    lua_pushinteger(lua, grid_of(array, 0).positions.count);
    lua_setfield(lua, 1, "count");
    return 1;
}

/* read_elements(array, file, is_swapped): whether all were there. */
static int read_elements(lua_State *lua) {
    const ak_array *array = bridge_array(lua, 1);
    size_t bytes = bridge_array_bytes(array);
    size_t size = ak_type_size(array->type) / (element_is_complex(array->type) ? 2 : 1);
    unsigned char *word = array->data;
    size_t got = fread(word, 1, bytes, ((luaL_Stream *)lua_touserdata(lua, 2))->f);
    for (unsigned char *end = lua_toboolean(lua, 3) ? word + got : word; word < end; word += size) {
        for (size_t k = 0; k < size / 2; k++) {
            unsigned char kept = word[k];
            word[k] = word[size - 1 - k];
            word[size - 1 - k] = kept;
        }
    }
    lua_pushboolean(lua, got == bytes);
    return 1;
}

/* ---- Elements: these take an array and a position ----------------------- */

static ak_type type_of(lua_State *lua) {
    return bridge_array(lua, 1)->type;
}

static void *address_of(lua_State *lua) {
    return (char *)bridge_array(lua, 1)->data +
           (lua_tointeger(lua, 2) - 1) * ak_type_size(type_of(lua));
}

/* Gives an integer or a real part, and an imaginary part. put() takes the same. */
static int get(lua_State *lua) {
    element value = element_load(type_of(lua), address_of(lua));
    if (element_is_integer(type_of(lua)))
        lua_pushinteger(lua, (lua_Integer)value.bits);
    else
        lua_pushnumber(lua, value.real);
    lua_pushnumber(lua, value.imaginary);
    return 2;
}

static int put(lua_State *lua) {
    element value = {(uint64_t)lua_tointeger(lua, 3), lua_tonumber(lua, 3), lua_tonumber(lua, 4)};
    element_store(type_of(lua), address_of(lua), value);
    return 0;
}

static int spell(lua_State *lua) {
    char text[ELEMENT_TEXT_SIZE];
    lua_pushstring(lua, element_format(type_of(lua), address_of(lua), text));
    return 1;
}

/* This also takes the text, and the option to blame. */
static int parse_element(lua_State *lua) {
    if (!number_read(lua_tostring(lua, 4), lua_tostring(lua, 3), type_of(lua), address_of(lua)))
        console_quit(EXIT_USAGE);
    return 0;
}

/* ---- The scan ----------------------------------------------------------- */

static void require(lua_State *lua, ak_status status) {
    bridge_require(lua, !status, ak_error());
}

/* The library can refuse these only on the host, since it never reads a device's data. */
static void check_offsets(const ak_array *offsets, const owned_call *problem) {
    if (offsets->rank != 1 || !element_is_integer(offsets->type)) return;
    int64_t length = grid_of(&problem->src, problem->options.axis_mask).positions.count, last = 0;
    for (int64_t k = 0; k < offsets->shape[0]; k++) {
        const char *at = (char *)offsets->data + k * offsets->strides[0];
        int64_t offset = (int64_t)element_load(offsets->type, at).bits;
        if (offset < last || offset > length)
            console_give_up("--offsets must rise from 0 to at most %" PRId64 ", but entry %" PRId64
                            " is %" PRId64,
                            length, k, offset);
        last = offset;
    }
}

/* The array's layout, with memory of its own unless the device is the host. */
static ak_array mirror(lua_State *lua, ak_device *device, const ak_array *here, bool is_input) {
    ak_array there = *here;
    size_t bytes = bridge_array_bytes(here);
    if (!(there.device = device)) return there;
    require(lua, ak_alloc(device, bytes + 1, &there.data));
    if (is_input) require(lua, test_case_transfer(&there, 0, (int64_t)bytes, here->data, true));
    return there;
}

/* scan(draft, handle, dst, src, the draft's heads, keys or offsets, algorithm) */
static int scan(lua_State *lua) {
    ak_device *device = lua_touserdata(lua, 2);
    const ak_array *dst = bridge_array(lua, 3), *src = bridge_array(lua, 4);
    owned_call *problem = bridge_call(lua, device);
    ak_options *options = &problem->options;
    options->algorithm = lua_tostring(lua, 6);
    ak_array *cuts = options->heads.type  ? &options->heads
                     : options->keys.type ? &options->keys
                                          : &options->offsets;
    if (options->offsets.type) check_offsets(bridge_array(lua, 5), problem);
    if (lua_istable(lua, 5)) *cuts = mirror(lua, device, bridge_array(lua, 5), true);
    problem->dst = mirror(lua, device, dst, false);
    problem->src = mirror(lua, device, src, true);
    require(lua, ak_scan(&problem->dst, &problem->src, problem->call.op, options));
    require(lua, ak_sync(device));
    if (!device) return 0;
    require(lua, test_case_transfer(&problem->dst, 0, (int64_t)bridge_array_bytes(dst), dst->data,
                                    false));
    ak_free(device, problem->dst.data);
    ak_free(device, problem->src.data);
    ak_free(device, cuts->data);
    return 0;
}

const luaL_Reg bridge_arrays[] = {
    {"bytes_of", bytes_of},
    {"allocate", allocate},
    {"read_elements", read_elements},
    {"get", get},
    {"put", put},
    {"spell", spell},
    {"parse_element", parse_element},
    {"scan", scan},
    {NULL, NULL},
};
