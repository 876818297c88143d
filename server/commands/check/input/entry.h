#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "admission/kinds/workloads/workload.h"
#include "admission/state.h"
#include "server/commands/check/input/hooks.h"
#include "server/commands/check/input/omission.h"
#include "server/commands/check/input/remark.h"

namespace allot {

// Files in a repository often have variables that Flux or a script fills in. What the user names or pipes in is final.
enum class Text { final, may_have_placeholders };

// One object of the manifests, as it was submitted.
struct Entry {
  struct Controller {
    std::string kind;
    std::string name;
  };

  std::string file;
  std::size_t line = 0;
  std::string helm_template;
  std::string group;
  std::string kind;
  std::string shown_name;  // Its name, or else its generateName.
  std::shared_ptr<Object> object;
  std::unique_ptr<PodTemplate> pod;  // Set for a Pod, as written.
  std::string json;                  // Kept only until the bundle is resolved, and only if more may be read from it.
  Controller controller;
  Hook hook;
  std::optional<std::int64_t> wave;  // Argo CD's.
  Text text = Text::final;
  std::set<Rule> ignored;                  // By its annotation, or on the command line.
  std::vector<Remark> remarks;             // About its text, and what the API server would make of that.
  bool in_current_namespace = false;       // Neither it nor the command line names one.
  std::optional<WhyNotJudged> not_judged;  // It may make pods or claims that are not forecast.

  const Entry* replaced_by = nullptr;  // A later manifest of the same object.
  bool made_by_workload = false;       // A workload of the bundle controls it, and is forecast in its place.
  bool is_recreated = false;           // Argo CD or Flux deletes the stored object first, since it cannot be changed.
  bool changes_nothing = false;        // It is a stored Pod again.

  bool is_refused() const;
  const Object* stored_in(const State& state) const { return state.find(object->resource, object->ns, object->name); }
  void refuse(Rule rule, std::vector<std::string> faults);
  void warn(Rule rule, std::string message, std::size_t at_line = 0);
};

}  // namespace allot
