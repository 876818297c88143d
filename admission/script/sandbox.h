#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

struct lua_State;

namespace allot {

// One Lua state, held to `script_limits`. It starts with no library. This Lua is the one compiled as C++, so its errors
// are exceptions, and run the destructors of the functions that they pass through.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  // Calls `work`, which may raise Lua's errors. Returns the error or the cap that ended it, if one did.
  std::optional<std::string> run(const std::function<void(lua_State*)>& work);

  std::size_t steps() const { return steps_; }

  // Charges work that is about to be done, and raises an error if that passes a cap.
  static void spend(lua_State* lua, double steps);

 private:
  static void* allocate(void* owner, void* block, std::size_t old_size, std::size_t size);

  std::size_t steps_ = 0;
  std::size_t allocated_ = 0;
  bool refused_a_string_ = false;
  std::chrono::nanoseconds deadline_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
};

}  // namespace allot
