#include "admission/script/libraries.h"

#include <lua.hpp>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "admission/script/pattern_cost.h"
#include "admission/script/sandbox.h"

namespace allot {
namespace {

constexpr double comparisons_per_step = 16;

// Opens a library, leaves it on the stack, and removes all of its members but `kept`.
void open_library(lua_State* lua, const char* name, lua_CFunction open, std::initializer_list<std::string_view> kept) {
  luaL_requiref(lua, name, open, 1);
  for (lua_pushnil(lua); lua_next(lua, -2) != 0;) {
    lua_pop(lua, 1);
    if (std::find(kept.begin(), kept.end(), lua_tostring(lua, -1)) != kept.end()) continue;
    lua_pushvalue(lua, -1);
    lua_pushnil(lua);
    lua_rawset(lua, -4);
  }
}

// Puts `wrapper` in the place of a function of the library on top of the stack, with the original as its upvalue.
void wrap(lua_State* lua, const char* name, lua_CFunction wrapper) {
  lua_getfield(lua, -1, name);
  lua_pushcclosure(lua, wrapper, 1);
  lua_setfield(lua, -2, name);
}

int call_original(lua_State* lua, double steps) {
  Sandbox::spend(lua, steps);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

std::string_view string_argument(lua_State* lua, int place) {
  std::size_t size = 0;
  const char* text = luaL_checklstring(lua, place, &size);
  return {text, size};
}

double steps_to_match(lua_State* lua, bool may_be_anchored) {
  const std::size_t length = string_argument(lua, 1).size();
  const std::string_view pattern = string_argument(lua, 2);
  return worst_comparisons(pattern, length, may_be_anchored && pattern.starts_with('^')) / comparisons_per_step;
}

// Of reading the string argument at `place` once for each character of the first.
double steps_at_each_character(lua_State* lua, int place) {
  return static_cast<double>((string_argument(lua, 1).size() + 1) * string_argument(lua, place).size()) /
         comparisons_per_step;
}

int charged_match(lua_State* lua) { return call_original(lua, steps_to_match(lua, true)); }

int charged_find(lua_State* lua) {
  const bool is_plain = lua_toboolean(lua, 4) != 0;
  return call_original(lua, is_plain ? steps_at_each_character(lua, 2) : steps_to_match(lua, true));
}

int charged_gsub(lua_State* lua) {
  const double replacing = lua_type(lua, 3) == LUA_TSTRING ? steps_at_each_character(lua, 3) : 0;
  return call_original(lua, steps_to_match(lua, true) + replacing);
}

int charged_next_match(lua_State* lua) { return call_original(lua, lua_tonumber(lua, lua_upvalueindex(2))); }

// It is the iterator that searches, at each call.
int charged_gmatch(lua_State* lua) {
  const double steps = steps_to_match(lua, false);
  call_original(lua, 0);
  lua_pushnumber(lua, steps);
  lua_pushcclosure(lua, charged_next_match, 2);
  return 1;
}

// Repeating an empty string allocates nothing.
int charged_rep(lua_State* lua) { return call_original(lua, std::max(luaL_checknumber(lua, 2), 0.0)); }

int charged_by_length(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  return call_original(lua, static_cast<double>(lua_rawlen(lua, 1)));
}

int charged_insert(lua_State* lua) {
  const bool appends = lua_gettop(lua) == 2;
  return appends ? call_original(lua, 0) : charged_by_length(lua);
}

// Its upvalue is the script's own order, or nil.
int charged_comparison(lua_State* lua) {
  if (!lua_isnil(lua, lua_upvalueindex(1))) return call_original(lua, 1);
  Sandbox::spend(lua, 1);
  lua_pushboolean(lua, lua_compare(lua, 1, 2, LUA_OPLT));
  return 1;
}

int charged_sort(lua_State* lua) {
  lua_settop(lua, 2);
  lua_pushcclosure(lua, charged_comparison, 1);
  return charged_by_length(lua);
}

int give_nothing(lua_State* /*lua*/) { return 0; }

int give_zero(lua_State* lua) {
  lua_pushinteger(lua, 0);
  return 1;
}

int give_empty_iterator(lua_State* lua) {
  lua_pushcfunction(lua, give_nothing);
  return 1;
}

void let_nil_read_as_empty(lua_State* lua) {
  lua_pushnil(lua);
  lua_newtable(lua);
  for (const luaL_Reg& event :
       {luaL_Reg{"__index", give_nothing}, luaL_Reg{"__len", give_zero}, luaL_Reg{"__pairs", give_empty_iterator}}) {
    lua_pushcfunction(lua, event.func);
    lua_setfield(lua, -2, event.name);
  }
  lua_setmetatable(lua, -2);
}

}  // namespace

void open_safe_libraries(lua_State* lua) {
  const int top = lua_gettop(lua);
  open_library(lua, LUA_GNAME, luaopen_base,
               {"assert", "error", "ipairs", "next", "pairs", "select", "tonumber", "tostring", "type"});
  open_library(lua, LUA_MATHLIBNAME, luaopen_math,
               {"abs", "ceil", "floor", "fmod", "huge", "max", "maxinteger", "min", "tointeger", "type"});

  open_library(lua, LUA_STRLIBNAME, luaopen_string,
               {"byte", "char", "find", "format", "gmatch", "gsub", "len", "lower", "match", "rep", "sub", "upper"});
  wrap(lua, "find", charged_find);
  wrap(lua, "gmatch", charged_gmatch);
  wrap(lua, "gsub", charged_gsub);
  wrap(lua, "match", charged_match);
  wrap(lua, "rep", charged_rep);

  open_library(lua, LUA_TABLIBNAME, luaopen_table, {"concat", "insert", "remove", "sort", "unpack"});
  wrap(lua, "concat", charged_by_length);
  wrap(lua, "insert", charged_insert);
  wrap(lua, "remove", charged_by_length);
  wrap(lua, "sort", charged_sort);
  wrap(lua, "unpack", charged_by_length);

  let_nil_read_as_empty(lua);
  lua_settop(lua, top);
}

}  // namespace allot
