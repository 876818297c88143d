#pragma once

struct lua_State;

namespace allot {

// Opens the part of Lua's libraries that a script may use, in a Sandbox. No function that is left can reach outside
// the state, catch an error, run code where instructions are not counted, or loop without being charged for it.
// Also makes nil read as an empty table, so that a script can follow a path of optional fields.
void open_safe_libraries(lua_State* lua);

}  // namespace allot
