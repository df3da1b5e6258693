// Gives the function that sends a component's messages. It numbers each, and returns the number.
function sender(model) {
  let turn = 0
  return (message) => {
    // BokehJS takes a model that has joined an open page for one of its own making, and would
    // fail to send it along with the message. Any change that is sent first sets that right.
    model.turn = ++turn
    model.send_msg({...message, turn})
    return turn
  }
}
