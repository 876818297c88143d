#include "server/commands/check/repository/renderers.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/erase.hpp>
#include <filesystem>
#include <iterator>
#include <thread>

#include "server/commands/check/input/omission.h"
#include "server/system/subprocess.h"

namespace allot {
namespace {

constexpr std::size_t max_rendered_mib = 64;
constexpr unsigned max_renderers_at_once = 8;

// Kustomize prints warnings before its error, and the innermost cause at the end of a long chain.
std::string last_words(std::string_view errors) {
  constexpr std::size_t most_bytes = 400;
  std::vector<std::string> lines = split(errors.substr(errors.size() - std::min(errors.size(), 20 * most_bytes)), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("# Warning"); });
  std::string text = join(lines, " ");
  std::error_code unknown;
  if (const std::filesystem::path here = std::filesystem::current_path(unknown); here.has_relative_path())
    boost::algorithm::erase_all(text, here.native() + "/");
  constexpr std::string_view before_path = " : lstat ";
  constexpr std::string_view after_path = ": no such file or directory";
  if (const std::size_t start = text.rfind(before_path); start != text.npos && text.ends_with(after_path))
    text = text.substr(start + before_path.size());
  if (text.size() <= most_bytes) return text;
  const std::size_t cut = text.size() - most_bytes;
  const std::size_t next_word = text.find(' ', cut);
  return "..." + text.substr(next_word == text.npos ? cut : next_word);
}

void run_job(RenderJob& job, const RenderOptions& options) {
  using Ending = CommandResult::Ending;
  for (const std::vector<std::string>& words : job.commands) {
    Command command{.words = words,
                    .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
                    .keeps_errors = true,
                    .max_output_mib = max_rendered_mib};
    CommandResult result = run_command(command, options.timeout, {});
    if (result.ending == Ending::not_found) continue;
    if (result.ending == Ending::succeeded) {
      job.ending = RenderJob::Ending::rendered;
      job.text = std::move(result.output);
      return;
    }
    std::vector<std::string> shown;
    std::transform(words.begin(), words.end(), std::back_inserter(shown), shell_word);
    job.ending = RenderJob::Ending::failed;
    if (result.ending == Ending::timed_out)
      job.text = fmt::format("`{}` did not end within {}s. Raise --render-timeout if it is only slow.",
                             join(shown, " "), in_seconds(options.timeout));
    else
      job.text = fmt::format("`{}` failed ({}){}{}", join(shown, " "), result.cause, result.errors.empty() ? "" : ": ",
                             last_words(result.errors));
    return;
  }
}

}  // namespace

std::string folder_argument(const std::string& folder) {
  const bool is_plainly_local = folder == "." || folder == ".." || folder.starts_with('/') ||
                                folder.starts_with("./") || folder.starts_with("../");
  return is_plainly_local ? folder : "./" + folder;
}

RenderJob kustomize_job(const std::string& file, bool with_helm) {
  RenderJob job{.folder = std::filesystem::path(file).parent_path(), .file = file};
  job.commands = {{"kustomize", "build"}, {"kubectl", "kustomize"}};
  for (std::vector<std::string>& words : job.commands) {
    words.push_back(folder_argument(job.folder));
    if (with_helm) words.emplace_back("--enable-helm");
  }
  return job;
}

RenderJob chart_job(const std::string& folder, const std::string& release, const std::string& ns) {
  std::vector<std::string> words{"helm", "template", folder_argument(folder)};
  if (!release.empty()) words.push_back("--name-template=" + release);
  if (!ns.empty()) words.push_back("--namespace=" + ns);
  return {
      .folder = folder, .file = std::filesystem::path(folder) / "Chart.yaml", .is_chart = true, .commands = {words}};
}

void render(std::vector<RenderJob>& jobs, const RenderOptions& options) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) run_job(jobs[index], options);
  };
  const std::size_t most = std::clamp(std::thread::hardware_concurrency(), 1U, max_renderers_at_once);
  std::vector<std::jthread> workers;
  while (workers.size() < std::min(most, jobs.size())) workers.emplace_back(work);
}

}  // namespace allot
