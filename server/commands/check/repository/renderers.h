#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "admission/base/time.h"

namespace allot {

struct RenderOptions {
  bool charts = false;        // Run Helm, for charts and for the kustomizations that have them.
  bool remote_bases = false;  // Let Kustomize use the network.
  Duration timeout = std::chrono::seconds(30);
};

// A folder for another program to turn into manifests.
struct RenderJob {
  enum class Ending { rendered, no_renderer, failed };

  std::string folder;
  std::string file;  // The kustomization or Chart.yaml, for findings.
  bool is_chart = false;
  std::vector<std::vector<std::string>> commands;  // The first whose program is on the PATH is run.

  Ending ending = Ending::no_renderer;
  std::string text;  // The manifests, or the cause of the failure.
};

// The folder as an argument that no program takes for a flag or an address.
std::string folder_argument(const std::string& folder);

RenderJob kustomize_job(const std::string& file, bool with_helm);
RenderJob chart_job(const std::string& folder, const std::string& release, const std::string& ns);

// Runs the jobs, a few at a time, and fills in their endings.
void render(std::vector<RenderJob>& jobs, const RenderOptions& options);

}  // namespace allot
