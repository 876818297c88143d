#include "server/commands/check/repository/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "server/commands/check/input/templates.h"
#include "server/commands/check/repository/overlays.h"

namespace allot {
namespace {

std::string pipe_in(std::string_view command, const std::string& folder, std::string_view flags = "") {
  return fmt::format("in `{} {}{}`.", command, shell_word(folder.starts_with('-') ? "./" + folder : folder), flags);
}

std::optional<WhyNotJudged> obstacle_to(const Overlay& overlay, const RenderOptions& options) {
  const auto by_hand = [&](std::string_view flags) {
    return pipe_in("kubectl kustomize", overlay.file.parent_path(), flags);
  };
  if (overlay.is_component) return WhyNotJudged{"no kustomization here uses the component"};
  if (overlay.needs_plugins)
    return WhyNotJudged{"the kustomization needs a plugin, and allot runs none",
                        "Pipe " + by_hand(" --enable-alpha-plugins")};
  if (overlay.reads_outside_files)
    return WhyNotJudged{"the kustomization reads files outside its folder",
                        "Pipe " + by_hand(" --load-restrictor LoadRestrictionsNone")};
  if (overlay.needs_network && !options.remote_bases)
    return WhyNotJudged{"the kustomization fetches from the network", "Pass --remote-bases to allow that."};
  if (overlay.needs_helm && !options.charts)
    return WhyNotJudged{"the kustomization has a Helm chart", "Pass --render-charts to allow that."};
  return std::nullopt;
}

bool is_among_templates(const std::filesystem::path& file) {
  return std::find(file.begin(), file.end(), "templates") != file.end();
}

// Nothing if it cannot be read.
std::optional<std::string> start_of_file(const std::string& path) {
  constexpr std::size_t enough = 1 << 20;
  std::string text(enough, '\0');
  try {
    text.resize(open_bytes(path)(text));
  } catch (const BadInput&) {
    return std::nullopt;
  }
  return text;
}

// Whether a file that cannot be read or rendered as it stands is a pattern, from which some tool makes the real one.
bool is_template_file(const std::string& path) {
  return is_among_templates(path) || is_text_template(start_of_file(path).value_or(""));
}

WhyNotJudged since_template() { return {"the file is a template", "Pipe in what its tool makes of it."}; }

class InputReader {
 public:
  InputReader(const InputOptions& options, WallTime now) : options_(options), now_(now) {}

  Inputs read() && {
    const FoundFiles found = find_files(options_.paths, options_.excluded);
    const Overlays overlays(found.kustomizations);
    inputs_.has_kustomizations = !found.kustomizations.empty();
    inputs_.bundles.emplace_back(options_.bundle, now_);
    for (const FoundFile& file : found.files) {
      if (!file.is_in_folder) {
        read_named(file, options_.paths.size() == 1);
        continue;
      }
      const std::filesystem::path path = inputs_.has_kustomizations ? canonical_path(file.path) : "";
      if (overlays.is_input(path)) continue;
      if (overlays.is_in_folder_of_one(path))
        note_unused(file);
      else
        read_in_folder(file);
    }
    note_generators(found, overlays);
    std::vector<RenderJob> jobs = jobs_for(overlays, found.charts);
    render(jobs, options_.render);
    for (RenderJob& job : jobs) read_rendered(std::exchange(job, {}));
    return std::move(inputs_);
  }

 private:
  void add_skipped(std::vector<Skipped> files) {
    for (Skipped& one : files) {
      if (one.may_hold_manifests)
        inputs_.omissions.push_back(
            {{"the file is " + one.why, "If it takes no room, pass --exclude for it."}, one.path});
      else
        inputs_.skipped.push_back(std::move(one));
    }
  }

  void read_named(const FoundFile& file, bool is_only_one) {
    const std::string name = file.path == "-" ? "<stdin>" : file.path;
    try {
      add_skipped(read_manifest_file(file, [&](const Manifest& one) { plain().add(one, Text::final); }));
    } catch (const BadInput& fault) {
      if (is_only_one) throw;
      if (!inputs_.named_fault) inputs_.named_fault = fault.what();
      const auto* placed = dynamic_cast<const BadFile*>(&fault);
      inputs_.unreadable.push_back(placed != nullptr ? Unreadable{name, placed->line(), placed->cause()}
                                                     : Unreadable{name, 1, fault.what()});
    }
  }

  void read_in_folder(const FoundFile& file) {
    std::vector<Unreadable> faults;
    add_skipped(read_manifest_file(
        file, [&](const Manifest& one) { plain().add(one, Text::may_have_placeholders); },
        [&](const BadFile& fault) {
          faults.push_back({file.path, fault.line(), fault.cause()});
        }));
    add_faults(faults);
  }

  // The faults are all of one file.
  void add_faults(const std::vector<Unreadable>& faults) {
    if (faults.empty()) return;
    if (const Unreadable& first = faults.front(); is_template_file(first.file))
      inputs_.omissions.push_back({since_template(), first.file, first.line});
    else
      inputs_.unreadable.insert(inputs_.unreadable.end(), faults.begin(), faults.end());
  }

  // One that a kustomization names is data, such as a dashboard for a ConfigMap.
  void note_generators(const FoundFiles& found, const Overlays& overlays) {
    for (const std::string& path : found.jsonnet_programs)
      if (!overlays.is_input(canonical_path(path)))
        inputs_.omissions.push_back(
            {{"the file is a Jsonnet program", "Pipe in what it prints, or pass --exclude for it."}, path});
    for (const std::string& path : found.templates) {
      const std::optional<std::string> text = start_of_file(path);
      const bool may_hold_manifests = !text || text->find("apiVersion") != std::string::npos;
      if (may_hold_manifests && !overlays.is_input(canonical_path(path)))
        inputs_.omissions.push_back({since_template(), path});
    }
  }

  // Such a file is most often a patch or a manifest that has been switched off.
  void note_unused(const FoundFile& file) {
    bool has_manifests = false;
    std::vector<Skipped> skipped = read_manifest_file(
        file, [&](const Manifest& /*manifest*/) { has_manifests = true; },
        [&](const BadFile& /*fault*/) { has_manifests = true; });
    if (!has_manifests) return add_skipped(std::move(skipped));
    inputs_.omissions.push_back({{"the file is in the folder of a kustomization, and none names it",
                                  "Name it on the command line to judge it, or pass --exclude for it."},
                                 file.path});
  }

  std::vector<RenderJob> jobs_for(const Overlays& overlays, const std::vector<std::string>& charts) {
    std::vector<RenderJob> jobs;
    for (const Overlay& overlay : overlays.outermost()) {
      if (!overlay.fault.empty())
        add_faults({{overlay.file, 1, "it cannot be rendered: " + overlay.fault}});
      else if (std::optional<WhyNotJudged> why = obstacle_to(overlay, options_.render))
        inputs_.omissions.push_back({std::move(*why), overlay.file});
      else
        jobs.push_back(kustomize_job(overlay.file, overlay.needs_helm));
    }
    for (const std::string& folder : charts) {
      RenderJob job = chart_job(folder, options_.bundle.release, options_.bundle.ns);
      if (options_.render.charts)
        jobs.push_back(std::move(job));
      else
        inputs_.omissions.push_back(
            {{"the values of the Helm chart are not known",
              "Pass --render-charts for its defaults, or pipe " + pipe_in("helm template", folder)},
             job.file});
    }
    return jobs;
  }

  void read_rendered(const RenderJob& job) {
    // A kustomization's inline patches often hold other tools' template syntax, so only its place tells.
    if (job.ending == RenderJob::Ending::failed && is_among_templates(job.file))
      return add_faults({{job.file, 1, job.text}});
    if (job.ending == RenderJob::Ending::failed) return inputs_.unreadable.push_back({job.file, 1, job.text});
    if (job.ending == RenderJob::Ending::no_renderer) {
      if (job.is_chart) return inputs_.unreadable.push_back({job.file, 1, "--render-charts needs helm on the PATH"});
      return inputs_.omissions.push_back({{"neither kustomize nor kubectl is on the PATH to render the kustomization",
                                           "Install one, or pipe " + pipe_in("kubectl kustomize", job.folder)},
                                          job.file});
    }
    Bundle& bundle = inputs_.bundles.emplace_back(options_.bundle, now_, Bundle::Origin{job.folder, job.is_chart});
    read_manifests(
        bytes_of(job.text), job.file,
        [&](const Manifest& rendered) {
          // The lines of a renderer's output are in no file.
          Manifest one = rendered;
          one.line = 1;
          one.tree = nullptr;
          one.repeated_keys = {};
          try {
            bundle.add(one, Text::may_have_placeholders);
          } catch (const BadInput& fault) {
            throw BadInput(fmt::format("{}/{}: {}", one.kind, one.object["metadata"]["name"].text(), fault.what()),
                           fault.steps());
          }
        },
        [&](const BadFile& fault) {
          inputs_.unreadable.push_back(
              {job.file, 1, fmt::format("in line {} of what it renders, {}", fault.line(), fault.cause())});
        });
  }

  Bundle& plain() { return inputs_.bundles.front(); }

  const InputOptions& options_;
  const WallTime now_;
  Inputs inputs_;
};

}  // namespace

Inputs read_inputs(const InputOptions& options, WallTime now) { return InputReader(options, now).read(); }

}  // namespace allot
