#include "admission/script/sandbox.h"

#include <fmt/core.h>
#include <lua.hpp>

#include <cstdlib>
#include <ctime>
#include <new>

#include "admission/base/text.h"
#include "admission/script/limits.h"

namespace allot {
namespace {

constexpr int instructions_between_checks = 100;
constexpr std::size_t max_error_bytes = 300;

// Unlike the wall's clock, this one stands still while other threads run.
std::chrono::nanoseconds processor_time_of_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void count_instructions(lua_State* lua, lua_Debug* /*event*/) { Sandbox::spend(lua, instructions_between_checks); }

int call_work(lua_State* lua) {
  const auto* work = *static_cast<const std::function<void(lua_State*)>**>(lua_touserdata(lua, 1));
  lua_pop(lua, 1);
  (*work)(lua);
  return 0;
}

}  // namespace

Sandbox::Sandbox()
    : deadline_(processor_time_of_thread() + script_limits::processor_time),
      lua_(lua_newstate(allocate, this), lua_close) {
  if (!lua_) throw std::bad_alloc();
  lua_gc(lua_.get(), LUA_GCSTOP);
  lua_sethook(lua_.get(), count_instructions, LUA_MASKCOUNT, instructions_between_checks);
}

// Freed memory is not given back to the allowance, which so also bounds the time that copying can take.
// NOLINTBEGIN(cppcoreguidelines-no-malloc): Lua asks for realloc's contract.
void* Sandbox::allocate(void* owner, void* block, std::size_t old_size, std::size_t size) {
  Sandbox& sandbox = *static_cast<Sandbox*>(owner);
  if (size == 0) {
    std::free(block);
    return nullptr;
  }
  // For a new block, Lua passes the type of the value in place of the old size.
  constexpr std::size_t string_header_bytes = 32;
  if (block == nullptr && old_size == LUA_TSTRING && size > script_limits::string_bytes + string_header_bytes) {
    sandbox.refused_a_string_ = true;
    return nullptr;
  }
  if (block == nullptr || size > old_size) {
    if (size > script_limits::memory_bytes - sandbox.allocated_) return nullptr;
    sandbox.allocated_ += size;
  }
  return std::realloc(block, size);
}
// NOLINTEND(cppcoreguidelines-no-malloc)

void Sandbox::spend(lua_State* lua, double steps) {
  void* owner = nullptr;
  lua_getallocf(lua, &owner);
  Sandbox& sandbox = *static_cast<Sandbox*>(owner);
  if (steps > static_cast<double>(script_limits::steps - sandbox.steps_)) {
    sandbox.steps_ = script_limits::steps;
    luaL_error(lua, "it takes more than %d steps", static_cast<int>(script_limits::steps));
  }
  if (processor_time_of_thread() > sandbox.deadline_) {
    sandbox.steps_ = script_limits::steps;
    luaL_error(lua, "it takes more than %d ms", static_cast<int>(script_limits::processor_time.count()));
  }
  sandbox.steps_ += static_cast<std::size_t>(steps);
}

std::optional<std::string> Sandbox::run(const std::function<void(lua_State*)>& work) {
  lua_State* lua = lua_.get();
  const auto* address = &work;
  lua_pushcfunction(lua, call_work);
  lua_pushlightuserdata(lua, static_cast<void*>(&address));
  const int status = lua_pcall(lua, 1, 0, 0);
  if (status == LUA_OK) return std::nullopt;
  if (refused_a_string_) return fmt::format("it makes a string of more than {} KiB", script_limits::string_bytes >> 10);
  if (status == LUA_ERRMEM) {
    steps_ = script_limits::steps;
    return fmt::format("it takes more than {} MiB of memory", script_limits::memory_bytes >> 20);
  }
  if (lua_type(lua, -1) != LUA_TSTRING) return "it raises an error that is not a string";
  return printable(lua_tostring(lua, -1), max_error_bytes);
}

}  // namespace allot
