#include "server/system/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "admission/base/text.h"
#include "admission/json/parser.h"

namespace allot::log {
namespace {

constexpr std::size_t max_text_bytes = 4096;

spdlog::level::level_enum spdlog_level(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

struct Output {
  Output() { use(Format::text); }

  void use(Format chosen) {
    format = chosen;
    logger.set_pattern(
        format == Format::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})" : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
        spdlog::pattern_time_type::utc);
  }

  spdlog::logger logger{"allot", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Format format = Format::text;
};

Output& output() {
  static Output instance;
  return instance;
}

}  // namespace

void configure(Level level, Format format) {
  output().logger.set_level(spdlog_level(level));
  output().use(format);
}

bool enabled(Level level) { return output().logger.should_log(spdlog_level(level)); }

void write(Level level, std::string_view message, Fields fields) {
  if (!enabled(level)) return;
  const bool json = output().format == Format::json;
  std::string line = printable(message, max_text_bytes);
  if (json) line = R"("message":)" + json_string(line);
  for (const auto& [key, value] : fields) {
    if (value.empty()) continue;
    const std::string text = json_string(printable(value, max_text_bytes));
    line += json ? fmt::format(R"(,"{}":{})", key, text) : fmt::format(" {}={}", key, text);
  }
  output().logger.log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace allot::log
