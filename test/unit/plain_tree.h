#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/object.h"

// The rules of a quota tree as the manual states them, by plain recount. It shares no code with quota/.
namespace allot::plain {

// Amounts are in thousandths. The third key counts the pods of the pool `gpu`, whose nodes have the label gpu=yes.
enum Key { cpu, pods, gpu_pods };
inline constexpr std::array keys{cpu, pods, gpu_pods};
using Amounts = std::array<std::int64_t, keys.size()>;
using Limits = std::map<Key, std::int64_t>;
using Labels = std::map<std::string, std::string>;
using Usage = std::map<std::string, Amounts>;  // By namespace.
using Name = std::pair<std::string, std::string>;

Amounts operator+(Amounts left, const Amounts& right);
Amounts larger_of(Amounts left, const Amounts& right);

// A QuotaShare, or with no namespace the ClusterQuota.
struct Node {
  struct Raise {
    Limits by;
    WallTime until;
  };

  Name name;
  Name parent;
  Labels selector;
  Limits hard;
  Limits floor;
  Limits per_namespace;
  std::map<Key, int> per_namespace_percent;
  std::vector<Raise> raises;
  std::string shares_from;
  std::string cpu_key = "requests.cpu";

  std::string text() const;
  std::shared_ptr<Object> object() const;
};

std::shared_ptr<Object> namespace_object(const std::string& name, const Labels& labels);

struct Policy {
  Node root{.name = {"", "org"}};
  std::map<Name, Node> shares;
  std::map<std::string, Labels> namespaces;
};

class Tree {
 public:
  // A node that binds.
  struct Branch {
    Name name;
    Limits hard;  // With its raises.
    Limits per_namespace;
    Amounts funded{};
    std::vector<std::string> members;
    std::vector<std::string> outside;
    std::vector<std::size_t> shares;
  };

  Tree(const Policy& policy, WallTime now);

  const std::vector<Branch>& branches() const { return branches_; }
  Amounts used(const Branch& branch, const Usage& usage) const;
  Amounts held(const Branch& branch, const Usage& usage) const;

  // Whether a write in `ns` that grows these keys may take usage to `after`.
  bool admits(const std::string& ns, const std::vector<Key>& grown, const Usage& after) const;
  // The first bound that is passed. If the policy has never changed, there must be none.
  std::optional<std::string> excess(const Usage& usage) const;

 private:
  bool is_within_a_floor(const Branch& above, const std::string& ns, Key key, const Usage& usage) const;
  std::size_t add(const Policy& policy, const Node& node, std::vector<std::string> members, Amounts funded, int depth);

  WallTime now_;
  std::vector<Branch> branches_;
};

}  // namespace allot::plain
