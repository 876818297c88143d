#include "server/system/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include "server/https/tcp.h"

namespace allot {
namespace {

using Ending = CommandResult::Ending;

constexpr std::size_t max_output_bytes = std::size_t{1} << 20;
constexpr int poll_milliseconds = 5;

std::vector<std::string> environment_with(const NamedValues& additions) {
  std::map<std::string, std::string> by_name;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    by_name[text.substr(0, text.find('='))] = text;
  }
  for (const auto& [name, value] : additions) by_name[name] = fmt::format("{}={}", name, value);
  std::vector<std::string> entries;
  entries.reserve(by_name.size());
  for (auto& [name, entry] : by_name) entries.push_back(std::move(entry));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

// An error number, or 0.
int spawn(const Command& command, int output, pid_t& child) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_with(command.environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!command.reads_terminal) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // The signals that we block or ignore would stay so in the child.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&child, words.front().c_str(), &files, &attributes, pointers_to(words).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// Appends what the pipe holds. After its end, sets it to -1, which poll ignores.
void drain(pollfd& pipe, std::string& output) {
  std::array<char, 4096> piece{};
  while (output.size() <= max_output_bytes && poll(&pipe, 1, 0) > 0) {
    const ssize_t size = read(pipe.fd, piece.data(), piece.size());
    if (size > 0) output.append(piece.data(), static_cast<std::size_t>(size));
    if (size <= 0) pipe.fd = -1;
  }
}

// Goes by the child's exit, not the pipe's end: a browser that a plugin opens may hold the pipe for hours.
CommandResult await(pid_t child, int output, const CallBudget& budget) {
  CommandResult result;
  pollfd pipe{.fd = output, .events = POLLIN};
  for (;;) {
    poll(&pipe, 1, poll_milliseconds);
    int status = 0;
    const bool exited = waitpid(child, &status, WNOHANG) != 0;
    drain(pipe, result.output);
    if (result.output.size() > max_output_bytes) {
      result.cause = "it printed more than 1 MiB";
    } else if (exited) {
      if (status == 0) result.ending = Ending::succeeded;
      result.cause = WIFEXITED(status) ? fmt::format("exit code {}", WEXITSTATUS(status))
                                       : fmt::format("killed by signal {}", WTERMSIG(status));
    } else if (budget.stop.stop_requested()) {
      result.ending = Ending::stopped;
    } else if (std::chrono::steady_clock::now() >= budget.deadline) {
      result.ending = Ending::timed_out;
    } else {
      continue;
    }
    if (!exited && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    return result;
  }
}

}  // namespace

CommandResult run_command(const Command& command, const CallBudget& budget) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.cause = error_text(errno)};
  pid_t child = 0;
  const int error = spawn(command, ends[1], child);
  close(ends[1]);
  CommandResult result = error == 0
                             ? await(child, ends[0], budget)
                             : CommandResult{error == ENOENT ? Ending::not_found : Ending::failed, error_text(error)};
  close(ends[0]);
  return result;
}

}  // namespace allot
