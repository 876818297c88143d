#include "server/system/trouble_log.h"

#include <map>
#include <mutex>
#include <utility>

#include "server/system/clock.h"

namespace allot {
namespace {

bool is_news(std::string_view cause) {
  static std::mutex mutex;
  static std::map<std::string, Instant> logged_at;
  const std::scoped_lock lock(mutex);
  const Instant now = boot_now();
  std::erase_if(logged_at, [&](const auto& entry) { return now - entry.second >= std::chrono::minutes(1); });
  return logged_at.emplace(cause, now).second;
}

}  // namespace

bool log_trouble(log::Level level, std::string_view cause, std::string_view message) {
  const bool news = is_news(cause);
  log::write(news ? level : log::Level::debug, message);
  return news;
}

std::string root_cause(const std::exception& error) {
  if (const auto* known = dynamic_cast<const Trouble*>(&error); known != nullptr && !known->origin().empty())
    return known->origin();
  const std::string_view message = error.what();
  const std::size_t colon = message.rfind(": ");
  return std::string(colon == std::string_view::npos ? message : message.substr(colon + 2));
}

void TroubleLog::report(std::string_view cause, std::string_view message) {
  if (failures_ < patience_)
    ++failures_;
  else if (cause != logged_ && log_trouble(level_, cause, message))
    logged_ = cause;
}

bool TroubleLog::clear() {
  failures_ = 0;
  return !std::exchange(logged_, {}).empty();
}

}  // namespace allot
