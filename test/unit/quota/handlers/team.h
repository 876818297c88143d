#pragma once

#include <catch2/catch.hpp>

#include "quota/ledger/handover.h"
#include "reviews.h"

namespace allot::sample {

inline const std::string replica_set_controller = "system:serviceaccount:kube-system:replicaset-controller";

struct TeamPod {
  std::string name;
  std::string requests = "'cpu':'1'";
  std::string ns = "a";
  std::string labels;
  int group_size = 0;
  std::string owner;  // The name and the uid of a ReplicaSet.
  std::string more_spec;
  std::string more_metadata;
  std::string status;
  std::string limits;
  int version = 1;

  std::string text() const {
    const std::string owners =
        owner.empty() ? "" : fmt::format("{{'kind':'ReplicaSet','name':'{0}','uid':'{0}','controller':true}}", owner);
    return fmt::format(
        "{{'metadata':{{'name':'{0}','uid':'{0}','namespace':'{1}','resourceVersion':'{2}',{3}'labels':{{{4}}},"
        "'annotations':{{{5}}},'ownerReferences':[{6}]}},'spec':{{{7}'containers':[{{'name':'c','resources':"
        "{{'requests':{{{8}}},'limits':{{{9}}}}}}}]}},'status':{{{10}}}}}",
        name, ns, version, more_metadata, labels,
        group_size != 0 ? fmt::format("'allot.dev/group-size':'{}'", group_size) : "", owners, more_spec, requests,
        limits, status);
  }
};

inline std::string cluster_quota_text(const std::string& spec, const std::string& name = "team") {
  return "{'metadata':{'name':'" + name + "'},'spec':{'namespaceSelector':{'matchLabels':{'team':'x'}}," + spec + "}}";
}

// `parent` is the ClusterQuota, or "NAMESPACE/SHARE".
inline std::string share_text(const std::string& ns, const std::string& name, const std::string& parent,
                              const std::string& labels, const std::string& spec) {
  const std::size_t slash = parent.find('/');
  const std::string reference = slash == std::string::npos
                                    ? "'kind':'ClusterQuota','name':'" + parent + "'"
                                    : fmt::format("'kind':'QuotaShare','namespace':'{}','name':'{}'",
                                                  parent.substr(0, slash), parent.substr(slash + 1));
  return fmt::format(
      "{{'metadata':{{'name':'{}','namespace':'{}'}},'spec':{{'parent':{{{}}},'namespaceSelector':{{'matchLabels':{{{}}"
      "}}},{}}}}}",
      name, ns, reference, labels, spec);
}

// A leader, with the members a and b of the ClusterQuota `team`.
struct Team {
  Team() {
    judge.advance_to(*parse_timestamp("2027-01-01T00:00:00Z"));
    for (const std::string ns : {"a", "b"}) state.put(team_namespace(ns));
  }

  void set_quota(const std::string& spec) { state.put(object(Quota::cluster_resource_name, cluster_quota_text(spec))); }
  void put_share(const std::string& text) { state.put(object(Quota::share_resource_name, text)); }
  void store(const TeamPod& pod) { state.put(object("pods", pod.text())); }

  Verdict ask(Review review, const std::string& user = "tenant", Context context = {.role = Role::leader}) {
    review.user = user;
    if (!context.rights.may_edit_cluster_quotas) context.rights = {true};
    return judge.judge(review, context);
  }
  Verdict create(const TeamPod& pod, const std::string& user = "tenant") {
    return ask(write("pods", pod.text()), user);
  }
  // The code, with no room held afterwards.
  int probe(const TeamPod& pod, const std::string& user = "tenant") {
    Review review = write("pods", pod.text());
    review.dry_run = true;
    return ask(std::move(review), user).code;
  }
  Verdict write_quota(const std::string& spec, const std::string& old_spec = "") {
    return ask(write(Quota::cluster_resource_name, cluster_quota_text(spec),
                     old_spec.empty() ? "null" : cluster_quota_text(old_spec)));
  }

  // As a successor gets them.
  void hand_reservations_over() {
    const Handover handover = read_handover(write_handover({judge.ledger.all()}, {}), {});
    judge.ledger.drop_reservations();
    for (const Reservation& reservation : handover.reservations) judge.ledger.reserve(reservation);
  }

  Judge judge;
  State& state = judge.state;
};

}  // namespace allot::sample
