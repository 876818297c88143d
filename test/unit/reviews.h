#pragma once

#include <fmt/core.h>

#include <string>

#include "admission/json/parser.h"
#include "admission/known_kinds.h"
#include "admission/review.h"
#include "server/judge/judge.h"

// Objects and reviews for tests, written as JSON with single quotes.
namespace allot::sample {

inline std::string json(std::string text) {
  for (char& letter : text)
    if (letter == '\'') letter = '"';
  return text;
}

inline ObjectPtr object(std::string_view resource, const std::string& text, bool stored = false) {
  JsonParser parser;
  return read_object(resource, parser.parse(json(text)), {.ns = "a", .stored = stored});
}

struct PodShape {
  std::string name;
  std::string cpu = "1";
  std::string ns = "a";
  std::string uid = name;
  int version = 0;
  std::string owner;
  std::string more_spec;
};

inline std::string pod_text(const PodShape& pod) {
  return fmt::format(
      "{{'metadata':{{'name':'{}','namespace':'{}','uid':'{}','resourceVersion':'{}','ownerReferences':[{{'uid':'{}',"
      "'controller':true}}]}},'spec':{{{}'containers':[{{'name':'c','resources':{{'requests':{{'cpu':'{}'}}}}}}]}}}}",
      pod.name, pod.ns, pod.uid, pod.version, pod.owner, pod.more_spec, pod.cpu);
}

inline ObjectPtr pod(const PodShape& shape) { return object("pods", pod_text(shape)); }

inline ObjectPtr quota(const std::string& hard, const std::string& ns = "a", const std::string& more_spec = "") {
  return object("resourcequotas",
                "{'metadata':{'name':'q','namespace':'" + ns + "'},'spec':{" + more_spec + "'hard':{" + hard + "}}}");
}

inline ObjectPtr team_quota(const std::string& hard, const std::string& selector = "{'matchLabels':{'team':'x'}}") {
  return object("clusterquotas.allot.dev",
                "{'metadata':{'name':'team'},'spec':{'namespaceSelector':" + selector + ",'hard':{" + hard + "}}}");
}

inline std::string namespace_text(const std::string& name, const std::string& labels) {
  return "{'metadata':{'name':'" + name + "','labels':{" + labels + "}}}";
}

inline ObjectPtr team_namespace(const std::string& name, const std::string& labels = "'team':'x'") {
  return object("namespaces", namespace_text(name, labels));
}

// A create, or an update if there is an old object.
inline Review write(std::string_view resource, const std::string& text, const std::string& old = "null",
                    std::string_view subresource = "") {
  JsonParser parser;
  return read_review(
      parser.parse(json(fmt::format("{{'apiVersion':'admission.k8s.io/"
                                    "v1','kind':'AdmissionReview','request':{{'uid':'u','operation':'{}','resource':"
                                    "{{'group':'{}','resource':'{}'}},'subResource':'{}','userInfo':{{'username':'"
                                    "tenant'}},'object':{},'oldObject':{}}}}}",
                                    old == "null" ? "CREATE" : "UPDATE", group_of(resource), plural_of(resource),
                                    subresource, text, old))),
      {});
}

inline Review create(const PodShape& shape) { return write("pods", pod_text(shape)); }

inline Review resize(PodShape shape, const std::string& cpu) {
  const std::string old = pod_text(shape);
  shape.cpu = cpu;
  return write("pods", pod_text(shape), old, "resize");
}

}  // namespace allot::sample
