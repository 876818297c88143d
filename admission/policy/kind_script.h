#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "admission/kinds/object.h"

namespace allot {

// Written like spec.template or metadata.labels[example.com/name].
using FieldPath = std::vector<std::string>;

// The script of a WorkloadKind, and what it may see.
struct KindScript {
  // A kind whose objects the script may read.
  struct Read {
    std::string kind;
    std::string resource;
    bool namespaced = true;
    std::vector<FieldPath> fields;
  };

  std::string owner;              // The WorkloadKind's name.
  std::string text;               // Empty for a kind that is only read by the script of another.
  std::vector<FieldPath> fields;  // If there are none, it sees all of an object.
  std::vector<Read> reads;
};

struct ScriptOutcome;

// What scripts see of one object.
struct ScriptInput {
  std::shared_ptr<const KindScript> script;
  std::string json;  // Empty if it is too large.

  // The last run on this object. Objects are shared between threads, hence the mutex.
  mutable std::mutex mutex;
  mutable std::shared_ptr<const ScriptOutcome> last_outcome;

  // Whether `json` was cut so that all of these paths are in it.
  bool has_fields(const std::vector<FieldPath>& wanted) const;
};

// Keeps the object's kind, name, namespace and labels, and what the script's fields lead to. A path goes on through
// each item of a list. A long string is replaced by a short hash.
std::shared_ptr<const ScriptInput> read_script_input(const Field& object, const Object& metadata,
                                                     std::shared_ptr<const KindScript> script);

// An object that allot keeps only because a script may read it.
struct ReadByScript final : Object {
  std::shared_ptr<const ScriptInput> input;

  std::size_t weight() const override { return input->json.size(); }
};

}  // namespace allot
