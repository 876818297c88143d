#include "admission/script/script.h"

#include <lua.hpp>

#include "admission/json/parser.h"
#include "admission/script/helpers.h"
#include "admission/script/json_values.h"
#include "admission/script/libraries.h"
#include "admission/script/limits.h"
#include "admission/script/sandbox.h"
#include "admission/values/quantity.h"

namespace allot {
namespace {

// Opening the libraries and compiling take about as long as this many instructions.
constexpr std::size_t steps_to_start = 10'000;
constexpr double json_bytes_per_step = 4;

struct ScriptReader {
  const ReadObjects& read_objects;
  JsonParser parser = parser_for_stored();
  std::size_t reads = 0;

  void push(lua_State* lua, std::string_view json) {
    Sandbox::spend(lua, static_cast<double>(json.size()) / json_bytes_per_step);
    push_json(lua, parser.parse(json));
  }

  // The kind is the first argument.
  std::vector<std::string_view> find(lua_State* lua, std::optional<std::string_view> name) {
    const char* kind = luaL_checkstring(lua, 1);
    if (++reads > script_limits::reads)
      luaL_error(lua, "it reads other objects more than %d times", static_cast<int>(script_limits::reads));
    std::optional<std::vector<std::string_view>> found = read_objects(kind, name);
    if (!found) luaL_error(lua, "%s is not among the kinds in spec.reads", kind);
    return std::move(found).value_or(std::vector<std::string_view>());
  }

  static ScriptReader& of(lua_State* lua) {
    return *static_cast<ScriptReader*>(lua_touserdata(lua, lua_upvalueindex(1)));
  }
};

// allot.read(kind, name)
int read_one_object(lua_State* lua) {
  ScriptReader& reader = ScriptReader::of(lua);
  const std::vector<std::string_view> found = reader.find(lua, luaL_optstring(lua, 2, ""));
  reader.push(lua, found.empty() ? "null" : found.front());
  return 1;
}

// allot.list(kind)
int list_objects(lua_State* lua) {
  ScriptReader& reader = ScriptReader::of(lua);
  const std::vector<std::string_view> found = reader.find(lua, std::nullopt);
  lua_newtable(lua);
  lua_Integer place = 0;
  for (const std::string_view json : found) {
    reader.push(lua, json);
    lua_rawseti(lua, -2, ++place);
  }
  return 1;
}

// allot.amount(quantity)
int amount_of_quantity(lua_State* lua) {
  constexpr double steps_to_parse = 20;
  lua_settop(lua, 1);
  if (lua_isnil(lua, 1) || lua_type(lua, 1) == LUA_TNUMBER) return 1;
  Sandbox::spend(lua, steps_to_parse);
  const char* text = luaL_checkstring(lua, 1);
  const std::optional<Quantity> quantity = Quantity::parse(text);
  if (!quantity) return luaL_error(lua, "\"%s\" is not a quantity", text);
  lua_pushnumber(lua, quantity->to_double());
  return 1;
}

// Lua does not verify compiled chunks, so only text is taken.
void compile(lua_State* lua, std::string_view text, const char* name) {
  if (luaL_loadbufferx(lua, text.data(), text.size(), name, "t") != LUA_OK) lua_error(lua);
}

void open_allot_library(lua_State* lua, ScriptReader& reader) {
  lua_newtable(lua);
  for (const luaL_Reg& function :
       {luaL_Reg{"read", read_one_object}, luaL_Reg{"list", list_objects}, luaL_Reg{"amount", amount_of_quantity}}) {
    lua_pushlightuserdata(lua, &reader);
    lua_pushcclosure(lua, function.func, 1);
    lua_setfield(lua, -2, function.name);
  }
  lua_setglobal(lua, "allot");
  compile(lua, script_helpers, "=allot");
  lua_call(lua, 0, 0);
}

}  // namespace

std::optional<std::string> syntax_fault(std::string_view text) {
  return Sandbox().run([&](lua_State* lua) { compile(lua, text, "=script"); });
}

ScriptRun run_script(std::string_view text, std::string_view object, const ReadObjects& read_objects) {
  ScriptReader reader{read_objects};
  Sandbox sandbox;
  ScriptRun run;
  run.failure = sandbox.run([&](lua_State* lua) {
    open_safe_libraries(lua);
    open_allot_library(lua, reader);
    reader.push(lua, object);
    lua_setglobal(lua, "object");
    compile(lua, text, "=script");
    lua_call(lua, 0, 1);
    // A forgotten `return` must not pass for an object that takes no room.
    if (!lua_istable(lua, -1)) luaL_error(lua, "it returns no list of sets (return {} if there are none)");
    run.result = json_of_top(lua);
  });
  run.steps = steps_to_start + sandbox.steps();
  return run;
}

}  // namespace allot
