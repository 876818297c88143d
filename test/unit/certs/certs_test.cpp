#include <algorithm>
#include <catch2/catch.hpp>
#include <set>

#include "certs/base64.h"
#include "certs/rotation.h"

using namespace allot;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

constexpr std::chrono::sys_seconds start{1'800'000'000s};
const RotationPolicy policy{{"allot.ns.svc", "127.0.0.1"}, 60s, 240s};

CertificateSet first_set() { return next_rotation_step({}, policy, start, 0s)->set; }

bool trusts(const CertificateSet& callers, const KeyPair& leaf) {
  const auto signs = [&](const std::string& authority) {
    return !authority.empty() && callers.bundle().find(authority) != std::string::npos &&
           signed_by(leaf.certificate, authority);
  };
  return signs(callers.authority.certificate) || signs(callers.next_authority.certificate) ||
         signs(callers.previous_authority);
}

}  // namespace

TEST_CASE("base64 round-trips, and refuses what is not base64") {
  for (const std::string bytes : {"", "a", "ab", "abc", "abcd"}) CHECK(from_base64(to_base64(bytes)) == bytes);
  CHECK(to_base64("allot") == "YWxsb3Q=");
  CHECK(from_base64("YWxs\r\nb3Q=\n") == "allot");
  for (const char* text : {"YWxsb3Q", "YW=sb3Q=", "YWxsb===", "YWxsb3=Q", "YW*sb3Q="}) CHECK_FALSE(from_base64(text));
}

TEST_CASE("a leaf has its names, and ends no later than its authority") {
  const KeyPair authority = make_authority(start, 100s);
  const KeyPair leaf = make_leaf(authority, {"Allot.ns.svc", "10.0.0.1", "0:0::1"}, start, 40s);
  const CertificateFacts facts = check_pair(leaf);
  CHECK(facts.names == std::vector<std::string>{"allot.ns.svc", "10.0.0.1", "::1"});
  CHECK(facts.not_before == start - 5min);
  CHECK(facts.not_after == start + 40s);
  CHECK(check_pair(make_leaf(authority, {"a"}, start + 90s, 40s)).not_after == start + 100s);
  CHECK(signed_by(leaf.certificate, authority.certificate));
  CHECK_FALSE(signed_by(leaf.certificate, make_authority(start, 100s).certificate));
}

TEST_CASE("a name cannot smuggle in another") {
  for (const char* name : {"a,DNS:b", "a b", "", "a..b", ".a", "a.*", "a:443"}) {
    CHECK_THROWS_WITH(make_self_signed({name}, start, 60s), "not a DNS name or an IP address");
  }
}

TEST_CASE("a bad pair is refused with its cause") {
  const KeyPair good = make_self_signed({"a"}, start, 60s);
  const KeyPair other = make_self_signed({"a"}, start, 60s);
  CHECK_THROWS_WITH(check_pair({good.certificate, other.key}), "the private key does not belong to the certificate");
  CHECK_THROWS_WITH(check_pair({good.key, good.certificate}), Contains("no PEM certificate"));
  CHECK_THROWS_WITH(check_pair({good.certificate, ""}), "no unencrypted PEM private key was found");
  const std::string half_written_chain = good.certificate + other.certificate.substr(0, 200);
  CHECK_THROWS_WITH(check_pair({half_written_chain, good.key}), Contains("a certificate is damaged"));
  CHECK_NOTHROW(check_pair({good.key + good.certificate, good.certificate + good.key}));
}

TEST_CASE("through several rotations, callers and replicas that lag still agree") {
  constexpr std::size_t lag = 3;  // In polls of 5 s, so within the overlap of a twelfth of the CA's life.
  std::vector<CertificateSet> history(lag, first_set());
  std::set<std::string> authorities;
  auto published_at = start;
  for (auto now = start; now < start + 600s; now += 5s) {
    CertificateSet set = history.back();
    while (const auto step = next_rotation_step(set, policy, now, now - published_at)) {
      if (step->set.bundle() != set.bundle()) published_at = now;
      set = step->set;
    }
    history.push_back(set);
    const CertificateSet& lagging = history[history.size() - 1 - lag];
    if (set == lagging) continue;
    REQUIRE(trusts(lagging, set.leaf));
    REQUIRE(trusts(set, lagging.leaf));
    REQUIRE(check_pair(lagging.leaf).not_after > now);
    authorities.insert(set.authority.certificate);
  }
  CHECK(authorities.size() == 4);
  CHECK(history.back().bundle() == history.back().authority.certificate);
}

TEST_CASE("each step of a rotation is taken when it is due, and not before") {
  const CertificateSet fresh = first_set();
  CertificateSet with_next = next_rotation_step(fresh, policy, start + 160s, 0s)->set;
  with_next = next_rotation_step(with_next, policy, start + 160s, 0s)->set;
  with_next.leaf = make_leaf(fresh.authority, policy.names, start + 160s, 80s);
  const CertificateSet switched = next_rotation_step(with_next, policy, start + 180s, 20s)->set;
  CertificateSet foreign_leaf = fresh;
  foreign_leaf.leaf = make_self_signed(policy.names, start, 60s);
  CertificateSet damaged = fresh;
  damaged.authority.key = "nonsense";

  struct Row {
    CertificateSet set;
    std::chrono::seconds age, published_for;
    std::string step;
  };
  const Row rows[] = {
      {fresh, 39s, 39s, ""},
      {fresh, 40s, 40s, "renewed the certificate"},
      {fresh, 160s, 160s, "made the next CA"},
      {with_next, 179s, 19s, ""},
      {with_next, 180s, 20s, "switched to the next CA"},
      {with_next, 239s, 0s, ""},  // Never published, so not used while the old one lasts.
      {with_next, 240s, 0s, "switched to the next CA"},
      {switched, 199s, 19s, ""},
      {switched, 200s, 20s, "retired the previous CA"},
      {fresh, 240s, 240s, "made a CA"},
      {damaged, 0s, 0s, "made a CA"},
      {foreign_leaf, 0s, 0s, "renewed the certificate"},
  };
  for (const Row& row : rows) {
    INFO("at " << row.age.count() << " s");
    const auto step = next_rotation_step(row.set, policy, start + row.age, row.published_for);
    CHECK(std::string(step ? step->description : "") == row.step);
  }
}

TEST_CASE("replicas whose flags differ do not undo each other") {
  const RotationPolicy other{{"allot.example.com", "127.0.0.1"}, 10000s, 100000s};
  const CertificateSet both = next_rotation_step(first_set(), other, start, 0s)->set;
  CHECK(check_pair(both.leaf).names == std::vector<std::string>{"allot.ns.svc", "127.0.0.1", "allot.example.com"});
  CHECK_FALSE(next_rotation_step(both, policy, start, 0s));
  CHECK_FALSE(next_rotation_step(both, other, start, 0s));
}
