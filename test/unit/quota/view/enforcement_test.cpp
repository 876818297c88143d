#include "quota/view/enforcement.h"

#include <catch2/catch.hpp>

#include "reviews.h"

using namespace allot;

namespace {

std::string entry_for(const std::string& resource, const std::string& policy, const std::string& team) {
  return fmt::format(
      "{{'name':'e','failurePolicy':'{}','namespaceSelector':{{'matchLabels':{{'team':'{}'}}}},"
      "'rules':[{{'apiGroups':[''],'resources':['{}'],'operations':['CREATE']}}]}}",
      policy, team, resource);
}

}  // namespace

TEST_CASE("a quota is enforced only if the stored entries fail closed for each kind that it counts") {
  struct Row {
    std::string entries;
    Mode mode;
    std::string reason, message;
  };
  const std::string pods = entry_for("pods", "Fail", "a");
  const std::vector<Row> rows{
      {pods + "," + entry_for("secrets", "Fail", "a"), Mode::enforce, "AllKeysEnforced", "Every key is enforced."},
      {entry_for("*", "Fail", "a"), Mode::enforce, "AllKeysEnforced", "Every key is enforced."},
      {pods + "," + entry_for("secrets", "Fail", "b"), Mode::enforce, "NotRegistered",
       "No webhook entry sends allot new secrets in namespace web."},
      {pods + "," + entry_for("secrets", "Ignore", "a"), Mode::enforce, "FailsOpen",
       "New secrets in namespace web pass unchecked whenever a call to allot fails."},
      {entry_for("*", "Ignore", "a"), Mode::audit, "AuditMode", "Nothing is refused in audit mode."},
      {entry_for("*", "Fail", "b"), Mode::enforce, "MembersExempt", "The webhook exempts namespace web."},
      {"", Mode::enforce, "WebhookMissing",
       "No write reaches allot, since its ValidatingWebhookConfiguration is missing or empty."},
  };
  const ObjectPtr member = sample::object("namespaces", "{'metadata':{'name':'web','labels':{'team':'a'}}}");
  for (const Row& row : rows) {
    INFO(row.entries);
    JsonParser parser;
    const Surroundings surroundings{
        .registration = read_registration(parser.parse(sample::json("{'webhooks':[" + row.entries + "]}")), {"team"})};
    const Enforcement found = judge_enforcement(surroundings, row.mode, {member}, {}, {"pods", "secrets"});
    CHECK(found.reason == row.reason);
    CHECK(found.message == row.message);
  }
}

TEST_CASE("a budget in hours is enforced only if the deletes of pods are sent too") {
  const ObjectPtr member = sample::object("namespaces", "{'metadata':{'name':'web','labels':{'team':'a'}}}");
  const auto reason_with = [&](const std::string& operation) {
    JsonParser parser;
    const std::string configuration = "{'webhooks':[" + entry_for("pods", "Fail", "a") +
                                      ",{'name':'d','rules':[{'apiGroups':[''],'resources':['pods'],'operations':['" +
                                      operation + "']}]}]}";
    const Surroundings surroundings{.registration =
                                        read_registration(parser.parse(sample::json(configuration)), {"team"})};
    return judge_enforcement(surroundings, Mode::enforce, {member}, {}, {"pods"}, true).reason;
  };
  CHECK(reason_with("DELETE") == "AllKeysEnforced");
  CHECK(reason_with("UPDATE") == "NotRegistered");
}
