#include "tests/end_to_end/serving/raw_calls.h"

#include <grpcpp/generic/generic_stub.h>

namespace kerneltd {

RawOutcome CallWithBytes(TestClient& client, const std::string& path, const std::string& bytes) {
  grpc::CompletionQueue queue;
  const auto await = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto context = client.Context();
  const auto call = grpc::GenericStub(client.channel()).PrepareCall(context.get(), path, &queue);
  call->StartCall(&queue);
  await();
  grpc::Slice slice(bytes);
  call->WriteLast(grpc::ByteBuffer(&slice, 1), {}, &queue);
  await();
  RawOutcome outcome;
  grpc::ByteBuffer reply;
  for (call->Read(&reply, &queue); await(); call->Read(&reply, &queue)) {
    if (reply.DumpToSingleSlice(&slice).ok()) outcome.last_reply.assign(slice.begin(), slice.end());
  }
  call->Finish(&outcome.status, &queue);
  await();
  return outcome;
}

std::vector<std::pair<std::string, std::string>> AllMethods() {
  std::vector<std::pair<std::string, std::string>> methods;
  for (const auto* message :
       {v1::Job::descriptor(), v1::Model::descriptor(), v1::PriceRequest::descriptor()}) {
    const auto& service = *message->file()->service(0);
    for (int index = 0; index < service.method_count(); ++index) {
      const std::string name(service.method(index)->name());
      methods.emplace_back(name, "/" + std::string(service.full_name()) + "/" + name);
    }
  }
  return methods;
}

}  // namespace kerneltd
