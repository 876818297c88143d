#include "admission/script/json_values.h"

#include <fmt/core.h>
#include <lua.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "admission/json/writer.h"
#include "admission/script/limits.h"
#include "admission/script/sandbox.h"

namespace allot {
namespace {

// The metatable of a table that was `{}` in JSON. An empty selector is not the same as none.
constexpr const char* empty_object_mark = "empty object";
constexpr int stack_slots_per_level = 4;

// NOLINTBEGIN(misc-no-recursion): `script_limits::depth` bounds it.
void push_at_depth(lua_State* lua, const rapidjson::Value& value, std::size_t depth) {
  if (depth > script_limits::depth) luaL_error(lua, "the object is nested too deeply");
  luaL_checkstack(lua, stack_slots_per_level, nullptr);
  if (value.IsObject()) {
    lua_createtable(lua, 0, static_cast<int>(value.MemberCount()));
    for (const auto& member : value.GetObject()) {
      lua_pushlstring(lua, member.name.GetString(), member.name.GetStringLength());
      push_at_depth(lua, member.value, depth + 1);
      lua_rawset(lua, -3);
    }
    if (!value.ObjectEmpty()) return;
    luaL_newmetatable(lua, empty_object_mark);
    lua_setmetatable(lua, -2);
  } else if (value.IsArray()) {
    lua_createtable(lua, static_cast<int>(value.Size()), 0);
    lua_Integer place = 0;
    for (const rapidjson::Value& item : value.GetArray()) {
      if (item.IsNull()) continue;
      push_at_depth(lua, item, depth + 1);
      lua_rawseti(lua, -2, ++place);
    }
  } else if (value.IsString()) {
    lua_pushlstring(lua, value.GetString(), value.GetStringLength());
  } else if (value.IsBool()) {
    lua_pushboolean(lua, value.GetBool() ? 1 : 0);
  } else if (value.IsInt64()) {
    lua_pushinteger(lua, value.GetInt64());
  } else if (value.IsNumber()) {
    lua_pushnumber(lua, value.GetDouble());
  } else {
    lua_pushnil(lua);
  }
}

class ResultWriter {
 public:
  explicit ResultWriter(lua_State* lua) : lua_(lua) {}

  std::string write_top() && {
    write_value(0);
    return out_.take();
  }

 private:
  // A table may stand in many places, so the text can be far larger than the script's memory.
  void count_bytes(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > script_limits::object_bytes)
      luaL_error(lua_, "its result is larger than %d KiB", static_cast<int>(script_limits::object_bytes >> 10));
  }

  std::string_view string_at(int index) {
    std::size_t size = 0;
    const char* text = lua_tolstring(lua_, index, &size);
    count_bytes(size);
    return {text, size};
  }

  bool is_top_absent() {
    if (!lua_istable(lua_, -1)) return lua_toboolean(lua_, -1) == 0;
    const int table = lua_gettop(lua_);
    lua_pushnil(lua_);
    const bool is_absent = lua_next(lua_, table) == 0 && lua_getmetatable(lua_, table) == 0;
    lua_settop(lua_, table);
    return is_absent;
  }

  void write_number() {
    int is_whole = 0;
    const lua_Integer whole = lua_tointegerx(lua_, -1, &is_whole);
    const lua_Number number = lua_tonumber(lua_, -1);
    if (!std::isfinite(number)) luaL_error(lua_, "its result holds a number that is not finite");
    out_.raw(is_whole != 0 ? std::to_string(whole) : fmt::format("{}", number));
  }

  void write_value(std::size_t depth) {
    if (depth > script_limits::depth) luaL_error(lua_, "its result is nested too deeply, or holds itself");
    luaL_checkstack(lua_, stack_slots_per_level, nullptr);
    const int type = lua_type(lua_, -1);
    if (is_top_absent())
      out_.null();
    else if (type == LUA_TTABLE)
      write_table(depth);
    else if (type == LUA_TSTRING)
      out_.value(string_at(-1));
    else if (type == LUA_TNUMBER)
      write_number();
    else if (type == LUA_TBOOLEAN)
      out_.value(true);
    else
      luaL_error(lua_, "its result holds a %s", lua_typename(lua_, type));
  }

  void write_table(std::size_t depth) {
    constexpr std::size_t punctuation_bytes = 2;
    std::vector<lua_Integer> places;
    std::vector<std::string_view> names;  // The table keeps their text alive.
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) {
      count_bytes(punctuation_bytes);
      if (is_top_absent()) continue;
      if (lua_isinteger(lua_, -2) != 0)
        places.push_back(lua_tointeger(lua_, -2));
      else if (lua_type(lua_, -2) == LUA_TSTRING)
        names.push_back(string_at(-2));
      else
        luaL_error(lua_, "its result has a key that is neither a string nor a whole number");
    }
    Sandbox::spend(lua_, static_cast<double>(places.size() + names.size()));
    if (!places.empty() && !names.empty()) luaL_error(lua_, "its result has a table with both a list and names");
    std::sort(places.begin(), places.end());
    std::sort(names.begin(), names.end());
    if (!places.empty()) return write_list(places, depth);
    if (!names.empty() || is_marked_as_object()) return write_object(names, depth);
    out_.null();
  }

  bool is_marked_as_object() {
    if (lua_getmetatable(lua_, -1) == 0) return false;
    lua_pop(lua_, 1);
    return true;
  }

  void write_list(const std::vector<lua_Integer>& places, std::size_t depth) {
    out_.array([&] {
      for (const lua_Integer place : places) {
        lua_rawgeti(lua_, -1, place);
        write_value(depth + 1);
        lua_pop(lua_, 1);
      }
    });
  }

  void write_object(const std::vector<std::string_view>& names, std::size_t depth) {
    out_.object([&] {
      for (const std::string_view name : names) {
        out_.key(name);
        lua_pushlstring(lua_, name.data(), name.size());
        lua_rawget(lua_, -2);
        write_value(depth + 1);
        lua_pop(lua_, 1);
      }
    });
  }

  lua_State* lua_;
  JsonWriter out_;
  std::size_t bytes_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void push_json(lua_State* lua, const Field& value) {
  if (value)
    push_at_depth(lua, *value.value(), 0);
  else
    lua_pushnil(lua);
}

std::string json_of_top(lua_State* lua) { return ResultWriter(lua).write_top(); }

}  // namespace allot
