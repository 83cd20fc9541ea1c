import { h } from "../lib/dom.js";
import { checkbox, field, form, input } from "../lib/forms.js";
import { blank, notice } from "../lib/widgets.js";
import { signIn } from "./session.js";

/** `problem` says why the last key failed. */
export const signInScreen =
  (problem) =>
  ({ reload }) => {
    const submit = ({ key, remember }) => signIn(key, Boolean(remember)).then(reload);
    const help = ["Make one with ", h("code", "leafwise keys create --role admin")];
    return h(
      "div.stack.sign-in",
      blank({ symbol: "key", title: "Sign in to the console", level: "h1" }),
      problem && notice("warn", problem),
      h(
        "div.card",
        form(
          { label: "Sign in", style: ".primary.wide", submit },
          field(
            "Admin key",
            input("key", { type: "password", required: true, autocomplete: "current-password" }),
            help,
          ),
          checkbox("remember", "Stay signed in on this device"),
        ),
      ),
    );
  };
