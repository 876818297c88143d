#include "server/system/log.h"

#include <spdlog/async.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"

namespace allot::log {
namespace {

constexpr std::size_t max_text_bytes = 4096;

spdlog::level::level_enum spdlog_level(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

constexpr std::size_t max_waiting_lines = 2048;

class BackgroundSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  std::atomic<std::size_t> written = 0;

 private:
  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}
  void put(const spdlog::details::log_msg& message) {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::fwrite(line.data(), 1, line.size(), stderr);
  }

  std::size_t reported_ = 0;
};

struct Output {
  Output() { use(Format::text); }

  void use(Format chosen) {
    format = chosen;
    logger->set_pattern(
        format == Format::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})" : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
        spdlog::pattern_time_type::utc);
  }

  std::string line(std::string_view message) const {
    const std::string text = printable(message, max_text_bytes);
    return format == Format::json ? R"("message":)" + json_string(text) : text;
  }

  std::shared_ptr<spdlog::logger> logger =
      std::make_shared<spdlog::logger>("allot", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  Format format = Format::text;
  std::shared_ptr<spdlog::details::thread_pool> queue;
  std::shared_ptr<BackgroundSink> sink;
  std::atomic<std::size_t> posted = 0;
};

// Never destroyed, since that would wait for a thread that may be stuck in a write.
Output& output() {
  static Output& instance = *new Output;
  return instance;
}

void BackgroundSink::sink_it_(const spdlog::details::log_msg& message) {
  if (const std::size_t dropped = dropped_lines(); dropped != reported_) {
    const std::string line = output().line(
        fmt::format("dropped {} log lines, since standard error was not read in time", dropped - reported_));
    put({"allot", spdlog::level::warn, line});
    reported_ = dropped;
  }
  put(message);
  ++written;
}

}  // namespace

void configure(Level level, Format format) {
  output().logger->set_level(spdlog_level(level));
  output().use(format);
}

void write_in_background() {
  Output& out = output();
  const auto level = out.logger->level();
  out.queue = std::make_shared<spdlog::details::thread_pool>(max_waiting_lines, 1);
  out.sink = std::make_shared<BackgroundSink>();
  out.logger = std::make_shared<spdlog::async_logger>("allot", out.sink, out.queue,
                                                      spdlog::async_overflow_policy::overrun_oldest);
  out.logger->set_level(level);
  out.use(out.format);
}

std::size_t dropped_lines() { return output().queue ? output().queue->overrun_counter() : 0; }

void finish() {
  const Output& out = output();
  for (int left = 1000; out.sink && left > 0 && out.sink->written + dropped_lines() < out.posted; --left)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool enabled(Level level) { return output().logger->should_log(spdlog_level(level)); }

void write(Level level, std::string_view message, Fields fields) {
  if (!enabled(level)) return;
  const bool json = output().format == Format::json;
  std::string line = output().line(message);
  for (const auto& [key, value] : fields) {
    if (value.empty()) continue;
    const std::string text = json_string(printable(value, max_text_bytes));
    line += json ? fmt::format(R"(,"{}":{})", key, text) : fmt::format(" {}={}", key, text);
  }
  ++output().posted;
  output().logger->log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace allot::log
