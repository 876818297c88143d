#include "server/webhook/rules/election/standby_messages.h"

#include <algorithm>

#include "admission/base/bad_input.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

constexpr int message_version = 1;

Field open(JsonParser& parser, std::string_view text) {
  const Field message = parser.parse(text);
  if (message["version"].integer() != message_version) message["version"].fail("is not one that this release reads");
  return message;
}

std::uint64_t read_serial(const Field& field) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(field.integer().value_or(0), 0));
}

void write_refusal(JsonWriter& out, const Refusal& refusal) {
  const Refusal::Key& key = refusal.key;
  out.member("namespace", key.ns);
  out.member("workload", key.workload);
  out.member("uid", refusal.uid.to_string());
  out.member("resource", key.quota.resource);
  out.member("quotaNamespace", key.quota.ns);
  out.member("quota", key.quota.name);
  out.member("key", key.key);
  out.member("mode", mode_name(key.mode));
  out.member("count", refusal.count);
  out.member("last", format_timestamp(refusal.last));
  out.member("message", refusal.message);
}

Refusal read_refusal(const Field& field) {
  constexpr std::array resources{Quota::resource_name, Quota::cluster_resource_name, Quota::share_resource_name};
  const auto* resource = std::find(resources.begin(), resources.end(), field["resource"].text());
  if (resource == resources.end()) field["resource"].fail("is no kind of quota");
  return {{field["namespace"].string(),
           field["workload"].string(),
           {*resource, field["quotaNamespace"].string(), field["quota"].string()},
           field["key"].string(),
           parse_mode(field["mode"].text()).value_or(Mode::enforce)},
          field["count"].integer32().value_or(0),
          read_timestamp(field["last"]).value_or(WallTime()),
          Uid::from(field["uid"].text()),
          field["message"].string()};
}

}  // namespace

std::string write_poll(const Poll& poll) {
  return json_object([&](JsonWriter& out) {
    out.member("version", message_version);
    out.member("from", poll.from);
    out.member("session", poll.session);
    out.member("acknowledged", poll.acknowledged);
    if (poll.leaving) out.member("leaving", true);
    if (!poll.refusals.empty())
      out.objects("refusals", poll.refusals, [&](const Refusal& one) { write_refusal(out, one); });
  });
}

Poll read_poll(std::string_view text) {
  thread_local JsonParser parser;
  const Field message = open(parser, text);
  Poll poll{std::string(message["from"].required_text()), message["session"].string(),
            read_serial(message["acknowledged"]), message["leaving"].boolean().value_or(false)};
  for (const Field refusal : message["refusals"].items()) poll.refusals.push_back(read_refusal(refusal));
  parser.trim();
  return poll;
}

std::string write_update(const Update& update, Instant now) {
  return json_object([&](JsonWriter& out) {
    out.member("version", message_version);
    out.member("session", update.session);
    out.member("through", update.through);
    if (update.take_over) out.member("takeOver", true);
    if (update.cut_off) out.member("cutOff", true);
    out.key("news").raw(write_handover(update.news, now));
  });
}

Update read_update(std::string_view text, Instant now) {
  thread_local JsonParser parser;
  const Field message = open(parser, text);
  Update update{message["session"].string(), read_serial(message["through"]), read_handover(message["news"], now),
                message["takeOver"].boolean().value_or(false), message["cutOff"].boolean().value_or(false)};
  parser.trim();
  return update;
}

// The handover is the first line, so the answer needs neither escaping nor parsing.
std::string write_carried_answer(const CarriedAnswer& carried, Instant now) {
  return write_handover(carried.news, now).append("\n").append(carried.answer);
}

CarriedAnswer read_carried_answer(std::string_view text, Instant now) {
  const std::size_t line_end = text.find('\n');
  if (line_end == std::string_view::npos) throw BadInput("no answer follows the reservations");
  thread_local JsonParser parser;
  CarriedAnswer carried{read_handover(parser.parse(text.substr(0, line_end)), now),
                        std::string(text.substr(line_end + 1))};
  parser.trim();
  return carried;
}

}  // namespace allot
