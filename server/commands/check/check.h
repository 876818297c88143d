#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/commands/check/output/report.h"
#include "server/commands/check/repository/renderers.h"
#include "server/state_source/source.h"

namespace allot {

struct CheckOptions {
  enum class Format { text, wide, json, github, sarif, junit, markdown };

  Source source;                   // If none is given, nothing is stored.
  std::vector<std::string> paths;  // Files, folders and "-".
  std::string ns;                  // For objects that name none. If empty, the current one.
  std::vector<std::string> excluded;
  LabelSelector selector;
  std::string quota_config;
  HeldBackSlots held_back_slots;
  std::string release;
  std::string chart;  // Its folder, for the paths of templates.
  bool strict = false;
  Severity fail_on = Severity::error;
  std::set<Rule> ignored;
  Format format = Format::text;
  RenderOptions render;
  LabelSelector prune;  // Nothing is pruned if it is empty.
  std::vector<std::string> accepted_kinds;
  std::vector<std::string> counted_resources;
};

// Judges the plain manifests as one bundle, and each folder that it renders as another. Throws BadInput.
Report check_manifests(const CheckOptions& options, WallTime now);

// Prints the report, and returns 1 if it has a finding that fails the check, else 0. Throws BadInput.
int run_check(const CheckOptions& options, std::string_view version);

}  // namespace allot
