#include "server/system/subprocess.h"

// SIGCHLD works on every kernel and in every sandbox.
#define BOOST_PROCESS_V2_DISABLE_PIDFD_OPEN
#define BOOST_PROCESS_USE_STD_FS
#define BOOST_PROCESS_V2_SEPARATE_COMPILATION

#include <fmt/core.h>

// Boost.Process 1.81 uses these two without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>

#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/src.hpp>
#include <boost/process/v2/stdio.hpp>
#include <csignal>
#include <map>

namespace allot {
namespace {

namespace asio = boost::asio;
namespace process = boost::process::v2;
using boost::system::error_code;
using Ending = CommandResult::Ending;

// One stream of a child, and what it has printed there.
struct Printed {
  asio::readable_pipe pipe;
  std::string text;
  bool is_reading = false;
};

// Boost.Process calls these in the child, whose other descriptors it closes.
struct InChild {
  // A signal that we ignore would stay so.
  error_code on_exec_setup(auto& /*launcher*/, const auto& /*path*/, const char* const*& /*words*/) const {
    std::signal(SIGPIPE, SIG_DFL);
    return {};
  }
  // It would otherwise run our destructors.
  void on_exec_error(auto& /*launcher*/, const auto& /*path*/, const char* const*& /*words*/,
                     const error_code& /*error*/) const {
    _exit(127);
  }
};

std::map<std::string, std::string> environment_with(const NamedValues& additions) {
  std::map<std::string, std::string> all;
  for (const auto& entry : process::environment::current()) all[entry.key().string()] = entry.value().string();
  for (const auto& [name, value] : additions) all[name] = value;
  return all;
}

// Goes by the child's exit, not the pipe's end: a browser that a plugin opens may hold the pipe for hours.
CommandResult await(asio::io_context& context, process::process& child, Printed& output, Printed& errors,
                    std::size_t max_mib, Duration limit, const std::stop_token& stop) {
  std::optional<CommandResult> result;
  const auto end = [&](Ending ending, std::string cause = "") {
    if (!result) result = {ending, std::move(cause)};
  };
  const std::size_t max_bytes = max_mib << 20;
  for (Printed* stream : {&output, &errors}) {
    if (!stream->pipe.is_open()) continue;
    stream->is_reading = true;
    asio::async_read(stream->pipe, asio::dynamic_buffer(stream->text, max_bytes + 1),
                     [&, stream](error_code /*ended*/, std::size_t size) {
                       stream->is_reading = false;
                       // This outranks an exit that was seen first.
                       if (size > max_bytes)
                         result = {Ending::failed, fmt::format("it printed more than {} MiB", max_mib)};
                     });
  }
  child.async_wait([&](error_code error, int /*code*/) {
    const int status = child.native_exit_code();
    if (error) return end(Ending::failed, "cannot wait for it: " + error.message());
    if (WIFSIGNALED(status)) return end(Ending::failed, fmt::format("killed by signal {}", WTERMSIG(status)));
    end(status == 0 ? Ending::succeeded : Ending::failed, fmt::format("exit code {}", WEXITSTATUS(status)));
  });
  asio::steady_timer timer(context, limit);
  timer.async_wait([&](error_code /*error*/) { end(Ending::timed_out); });
  const std::stop_callback on_stop(stop, [&] { asio::post(context, [&] { end(Ending::stopped); }); });

  while (!result) context.run_one();
  context.poll();
  output.pipe.close();
  errors.pipe.close();
  while (output.is_reading || errors.is_reading) context.run_one();
  result->output = std::move(output.text);
  result->errors = std::move(errors.text);
  return std::move(*result);
}

}  // namespace

CommandResult run_command(const Command& command, Duration limit, const std::stop_token& stop) try {
  const std::string& name = command.words.front();
  const auto path =
      name.find('/') != std::string::npos ? std::filesystem::path(name) : process::environment::find_executable(name);
  if (!exists(path)) return {Ending::not_found};

  asio::io_context context;
  Printed output{asio::readable_pipe(context)};
  Printed errors{asio::readable_pipe(context)};
  const std::vector arguments(command.words.begin() + 1, command.words.end());
  // Its streams close their descriptors when they are copied, so they are made in place.
  const auto start = [&](auto&& input, auto&& error_stream) {
    return process::process(context, path, arguments, process::process_stdio{input, output.pipe, error_stream},
                            process::process_environment(environment_with(command.environment)), InChild());
  };
  asio::writable_pipe no_input(context);  // An empty root has no /dev/null.
  const auto start_with = [&](auto&& input) {
    return command.keeps_errors ? start(input, errors.pipe) : start(input, stderr);
  };
  process::process child = command.reads_terminal ? start_with(stdin) : start_with(no_input);
  no_input.close();
  return await(context, child, output, errors, command.max_output_mib, limit, stop);
} catch (const std::runtime_error& error) {
  return {Ending::failed, error.what()};
}

}  // namespace allot
