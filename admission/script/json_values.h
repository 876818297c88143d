#pragma once

#include <string>

#include "admission/json/field.h"

struct lua_State;

namespace allot {

// Both work in a Sandbox, and raise Lua's errors.

// Pushes a JSON value. Objects and lists become tables, and null becomes nil.
void push_json(lua_State* lua, const Field& value);

// The value on top of the stack, as JSON. False, and an empty table that the script made, count as absent. So a list
// may have holes, and `{a, wanted and b}` is a list of one or of two.
std::string json_of_top(lua_State* lua);

}  // namespace allot
