// The header as C++11, with the library's objects in smart pointers.
#include <iostream>
#include <memory>
#include <string>

#include "library/mqlab.h"

template <typename Thing, typename Result>
static std::unique_ptr<Thing, Result (*)(Thing *)> own(Thing *thing, Result (*release)(Thing *))
{
    return {thing, release};
}

int main()
{
    auto broker = own(mqlab_broker_start(nullptr), mqlab_broker_stop);
    auto connection =
        own(mqlab_connect(mqlab_broker_url(broker.get(), "vm"), nullptr), mqlab_disconnect);
    auto queue = own(mqlab_subscribe(connection.get(), "greetings", nullptr), mqlab_unsubscribe);

    std::string text = std::string("hello from ") + mqlab_version();
    mqlab_message sent{};
    sent.body = text.data();
    sent.size = text.size();
    mqlab_message *received = nullptr;
    if (mqlab_send(connection.get(), "greetings", &sent) != MQLAB_OK ||
        mqlab_receive(queue.get(), MQLAB_FOREVER, &received) != MQLAB_OK) {
        std::cerr << mqlab_error() << '\n';
        return 1;
    }
    auto message = own(received, mqlab_message_free);
    std::cout << static_cast<const char *>(message->body) << '\n';
}
