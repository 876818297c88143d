#pragma once

#include <chrono>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "server/system/log.h"

// One cause often strikes many parts of allot at once, and clients can cause some at will. So each cause gets one
// line a minute, from whoever meets it first. The rest is logged at debug level.
namespace allot {

// Thread-safe. Returns whether this was that line.
bool log_trouble(log::Level level, std::string_view cause, std::string_view message);

// A failure that knows more about itself than its message.
class Trouble : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // Empty if its message says it as well.
  virtual std::string origin() const = 0;
  virtual std::chrono::seconds retry_after() const = 0;
};

// What two failures with one origin have in common: the HTTP status, or else how the message ends.
std::string root_cause(const std::exception& error);

// For one part that keeps trying. It logs a cause once, however long that lasts. If another part has spoken for it and
// its own trouble outlasts that minute, it gets its turn.
class TroubleLog {
 public:
  // `patience` failures in a row are passed over, for what cannot change in one step, such as a pair of files.
  explicit TroubleLog(log::Level level, int patience = 0) : level_(level), patience_(patience) {}

  void report(std::string_view cause, std::string_view message);

  // The trouble is over. Returns whether it was logged.
  bool clear();

 private:
  log::Level level_;
  int patience_;
  int failures_ = 0;
  std::string logged_;
};

}  // namespace allot
