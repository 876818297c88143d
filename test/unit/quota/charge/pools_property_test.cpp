#include <fmt/format.h>
#include <catch2/catch.hpp>

#include "dice.h"
#include "quota/charge/pools.h"
#include "reviews.h"

namespace allot::pools_property_test {

// Pods and pools speak of these. A node may also have a value that none of them names, or a number in another spelling.
const std::vector<std::string> named_values{"", "x", "y", "0", "2", "3"};
const std::vector<std::string> unnamed_values{"z", "1", "4", "5", "00", "02", "03"};
constexpr std::array<std::string_view, 2> label_keys{"a", "b"};

using NodeLabels = std::array<const std::string*, label_keys.size()>;  // Null for a label that it lacks.

struct Clause {
  std::size_t key;
  std::string op;
  std::vector<std::string> values;

  // As Kubernetes documents each operator.
  bool holds(const NodeLabels& node) const {
    const std::string* value = node[key];
    if (op == "Exists" || op == "DoesNotExist") return (value != nullptr) == (op == "Exists");
    if (op == "In" || op == "NotIn")
      return (value != nullptr && std::find(values.begin(), values.end(), *value) != values.end()) == (op == "In");
    if (value == nullptr || value->empty() || std::isdigit(value->front()) == 0) return false;
    return op == "Gt" ? std::stoi(*value) > std::stoi(values[0]) : std::stoi(*value) < std::stoi(values[0]);
  }
};
using Clauses = std::vector<Clause>;

struct Taint {
  std::string key, value, effect;
  std::string op;  // Of a toleration.
};

bool all_hold(const Clauses& clauses, const NodeLabels& node) {
  return std::all_of(clauses.begin(), clauses.end(), [&](const Clause& clause) { return clause.holds(node); });
}

std::string text_of(const Clauses& clauses) {
  std::vector<std::string> all;
  for (const auto& [key, op, values] : clauses)
    all.push_back(fmt::format("{{'key':'{}','operator':'{}','values':[{}]}}", label_keys[key], op,
                              values.empty() ? "" : fmt::format("'{}'", fmt::join(values, "','"))));
  return fmt::format("{{'matchExpressions':[{}]}}", fmt::join(all, ","));
}

std::string text_of(const std::vector<Taint>& taints) {
  std::vector<std::string> all;
  for (const auto& [key, value, effect, op] : taints)
    all.push_back(fmt::format("{{'key':'{}','value':'{}','effect':'{}','operator':'{}'}}", key, value, effect, op));
  return fmt::format("[{}]", fmt::join(all, ","));
}

std::string affinity_text(const std::vector<std::string>& terms) {
  return fmt::format(
      "'affinity':{{'nodeAffinity':{{'requiredDuringSchedulingIgnoredDuringExecution':{{'nodeSelectorTerms':[{}]}}}}}}"
      ",",
      fmt::join(terms, ","));
}

// Whether a quota of no pods in that pool refuses a pod with these members in its spec.
bool is_charged(const std::string& pod_spec, const std::string& pool) {
  Judge judge;
  judge.state.put(sample::team_namespace("a"));
  judge.state.put(sample::team_quota("'p.pool.allot.dev/pods':'0'", "{},'pools':{'p':" + pool + "}"));
  const Verdict verdict = judge.judge(sample::create({.name = "pod", .more_spec = pod_spec}), {});
  if (!verdict.allowed() && verdict.denials.front().rule != Rule::exceeded_quota) FAIL(*verdict.denial());
  return !verdict.allowed();
}

class Puzzle {
 public:
  explicit Puzzle(unsigned seed) : dice_(seed), pool_(some_clauses(2, false)) {
    for (std::size_t key = 0; key < label_keys.size(); ++key)
      if (dice_.percent(20)) selector_.push_back({key, "In", {dice_.among(named_values)}});
    for (int terms = dice_.below(3); terms > 0; --terms) terms_.push_back(some_clauses(4, true));
    for (int taints = dice_.one_of({0, 0, 0, 1, 2}); taints > 0; --taints)
      taints_.push_back({dice_.one_of({"t", "u"}), dice_.one_of({"", "v"}),
                         dice_.one_of({"NoSchedule", "NoExecute", "PreferNoSchedule"})});
    for (int tolerations = dice_.below(4); tolerations > 0; --tolerations) {
      const std::string op = dice_.one_of({"", "Equal", "Exists"});
      tolerations_.push_back({dice_.one_of({"t", "u", op == "Exists" ? "" : "t"}),
                              op == "Exists" ? "" : dice_.one_of({"", "v"}),
                              dice_.one_of({"", "NoSchedule", "NoExecute", "PreferNoSchedule"}), op});
    }
  }

  std::string pool() const {
    return fmt::format("{{'nodeSelector':{},'taints':{}}}", text_of(pool_), text_of(taints_));
  }
  std::string pod_spec() const {
    std::vector<std::string> selector;
    for (const Clause& one : selector_)
      selector.push_back(fmt::format("'{}':'{}'", label_keys[one.key], one.values[0]));
    std::vector<std::string> terms;
    for (const Clauses& term : terms_) terms.push_back(text_of(term));
    return fmt::format("'nodeSelector':{{{}}},'tolerations':{},{}", fmt::join(selector, ","), text_of(tolerations_),
                       terms.empty() ? "" : affinity_text(terms));
  }

  bool some_node_could_take_it() const {
    for (const Taint& taint : taints_) {
      const auto tolerates = [&](const Taint& own) {
        return (own.key.empty() || own.key == taint.key) && (own.op == "Exists" || own.value == taint.value) &&
               (own.effect.empty() || own.effect == taint.effect);
      };
      if (taint.effect != "PreferNoSchedule" && std::none_of(tolerations_.begin(), tolerations_.end(), tolerates))
        return false;
    }
    std::vector<const std::string*> values{nullptr};
    for (const auto* list : {&named_values, &unnamed_values})
      for (const std::string& value : *list) values.push_back(&value);
    for (const std::string* a : values)
      for (const std::string* b : values) {
        const NodeLabels node{a, b};
        const auto is_met = [&](const Clauses& term) { return !term.empty() && all_hold(term, node); };
        if (all_hold(pool_, node) && all_hold(selector_, node) &&
            (terms_.empty() || std::any_of(terms_.begin(), terms_.end(), is_met)))
          return true;
      }
    return false;
  }

 private:
  Clauses some_clauses(int most, bool may_compare) {
    Clauses clauses;
    for (int left = dice_.between(0, most); left > 0; --left) {
      Clause& clause = clauses.emplace_back(Clause{static_cast<std::size_t>(dice_.below(label_keys.size()))});
      clause.op = may_compare && dice_.percent(35)
                      ? dice_.one_of({"Gt", "Lt"})
                      : dice_.one_of({"In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"});
      if (clause.op == "Gt" || clause.op == "Lt") clause.values = {std::to_string(dice_.between(-1, 4))};
      if (!clause.op.ends_with("In")) continue;
      for (int values = dice_.between(1, 4); values > 0; --values) clause.values.push_back(dice_.among(named_values));
    }
    return clauses;
  }

  sample::Dice dice_;
  Clauses pool_;
  Clauses selector_;
  std::vector<Clauses> terms_;
  std::vector<Taint> taints_;
  std::vector<Taint> tolerations_;
};

TEST_CASE("a pod is charged to a pool if and only if some node of the pool could take it") {
  constexpr int seeds = 3000;
  int charged = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Puzzle puzzle(seed);
    const bool could = puzzle.some_node_could_take_it();
    if (is_charged(puzzle.pod_spec(), puzzle.pool()) != could)
      FAIL("seed " << seed << ": a node could " << (could ? "" : "not ") << "take " << puzzle.pod_spec() << " in "
                   << puzzle.pool());
    charged += could ? 1 : 0;
  }
  CHECK(charged > seeds / 4);
  CHECK(charged < seeds * 3 / 4);
}

TEST_CASE("past the bound on the proof, a pod is charged though it avoids the pool") {
  const std::string pool = "{'nodeSelector':{'matchLabels':{'a':'x'}}}";
  const auto terms_for_other_pools = [](std::size_t count) {
    return affinity_text(std::vector(count, text_of(Clauses{{0, "In", {"y"}}})));
  };
  CHECK(!is_charged(terms_for_other_pools(24), pool));
  CHECK(is_charged(terms_for_other_pools(300), pool));  // Too heavy to be kept.
  CHECK(is_charged(terms_for_other_pools(Placement::max_clauses), pool));

  // Few clauses, but each value of the first must be tried against all of the last.
  const auto term_that_contradicts_itself = [](int count) {
    std::vector<std::string> values;
    for (int value = 0; value < count; ++value) values.push_back(std::to_string(value));
    return affinity_text({text_of(Clauses{{1, "In", values}, {1, "NotIn", values}})});
  };
  CHECK(!is_charged(term_that_contradicts_itself(20), pool));
  CHECK(is_charged(term_that_contradicts_itself(200), pool));
}

}  // namespace allot::pools_property_test
