// What a person has chosen to share: contributions and observations.
//
// Each has at most one task in the outbox, whose data says how the user wants it to end up:
//   plant, identification   what it is made from
//   first                   the request that makes it; fixed once that may have arrived
//   remote                  its id on the server
//   changes, withdrawn      what the user has asked for since
//   shown                   fields for the screens, until the server gives its own

import { ApiError } from "../../lib/api.js";
import { t } from "../../lib/language.js";
import { account, api, canShare, client, randomId } from "../session.js";
import { changingList, refreshList } from "../sync/lists.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";

class SharedItems {
  /**
   * `calls` has the requests `list`, `create` and `change`; `remains`, which reads an item after
   * its withdrawal; and `place`, the address of the screen that shows it.
   */
  constructor(path, words, calls) {
    this.path = path;
    this.words = words;
    this.calls = calls;
    outbox.define(path, {
      title: ({ data }) => words()[data.withdrawn ? "withdraw" : data.first ? "make" : "change"],
      place: (task) => {
        if (task.error?.code === "photo_refused") return `#/leaf/${task.data.plant}`;
        return !task.data.withdrawn && task.error?.code !== "not_found" && calls.place(task);
      },
      after: ({ data }) => !data.remote && !data.identification && plants.identifying(data.plant),
      perform: (task, sender, note) => this.#perform(task, sender, note),
    });
  }

  async #perform({ id, data }, sender, note) {
    let { remote, identification } = data;
    let item;
    if (!remote) {
      identification ??= (await plants.get(data.plant))?.remote;
      if (!identification) return;
      await note({ identification });
      try {
        item = await this.calls.create(sender, identification, data.first, id);
      } catch (error) {
        const wasNeverMade = error.status && error.status !== 401 && !error.isTemporary;
        if (data.withdrawn && wasNeverMade) return this.words().withdrawn;
        throw error;
      }
      remote = item.id;
      await note({ remote });
    }
    if (data.withdrawn) {
      await sender.remove(`${this.path}/${remote}`);
      item = await this.calls.remains(sender, remote);
    } else if (data.changes)
      item = await this.calls.change(sender, remote, data.changes, identification);
    // `alias` is the id by which the screens knew it while it waited.
    await this.#keep(sender, remote, item && { ...item, alias: id });
    if (data.withdrawn) return this.words().withdrawn;
    return data.first ? this.words().made : this.words().changed;
  }

  async #keep(sender, id, item) {
    if (sender.client !== client() || item === undefined) return;
    const replaced = ({ items = [] }) => {
      const others = items.filter((each) => each.id !== id && each.id !== item?.id);
      const alias = items.find((each) => each.id === id)?.alias;
      return { items: item ? [...others, { alias, ...item }] : others };
    };
    await store.write(changingList(this.path, replaced));
  }

  async refresh() {
    if (!canShare()) return;
    return refreshList(this.path, async (sender) => {
      const fresh = await this.calls.list(sender);
      const known = (await store.get("lists", this.path))?.items ?? [];
      const aliases = new Map(known.map(({ id, alias }) => [id, alias]));
      return { fields: { items: fresh.map((item) => ({ ...item, alias: aliases.get(item.id) })) } };
    });
  }

  async refreshOne(id) {
    const sender = api();
    const read = () => sender.get(`${this.path}/${id}`);
    await this.#keep(sender, id, await outbox.readWhenQuiet(read).catch(() => undefined));
  }

  /**
   * The server's `items`, newest first, with waiting changes applied. Such an item has a `task`.
   */
  async read() {
    const tasks = (await outbox.all()).filter(({ kind }) => kind === this.path);
    const list = await store.get("lists", this.path);
    const items = new Map((list?.items ?? []).map((item) => [item.id, item]));
    for (const { id, at, data, error, refused } of tasks) {
      const unsent = { id, created_at: at, identification: data.identification, ...data.first };
      const task = { id, error, refused, withdrawn: data.withdrawn, plant: data.plant };
      // If the reply to its creation was lost, the list has the item while its task has no id for
      // it.
      const isIt = ({ identification: from, status }) =>
        from && from === unsent.identification && !["rejected", "withdrawn"].includes(status);
      const item = items.get(data.remote) ?? list?.items?.find(isIt) ?? unsent;
      // It was deleted elsewhere. The task stays, and tells what became of the change.
      if (item === unsent && !data.first) continue;
      items.set(item.id, { ...item, ...data.changes, ...data.shown, task });
    }
    const newest = (a, b) => new Date(b.created_at).getTime() - new Date(a.created_at).getTime();
    return {
      items: [...items.values()].sort(newest),
      problem: list?.problem,
      isRead: Boolean(list),
    };
  }

  async find(id) {
    return (await this.read()).items.find((item) =>
      [item.id, item.alias, item.task?.id].includes(id),
    );
  }

  /** Resolves to whether the server has confirmed it. A new task that it refuses is dropped. */
  async #submit(id, change) {
    const existed = await outbox.get(id);
    const put = (old) => {
      const data = change(old?.data, !old?.data.remote && (!old?.tried || old.refused));
      return data && { kind: this.path, data };
    };
    await outbox.add(outbox.putting(id, put));
    const task = await outbox.outcome(id);
    if (!task?.refused) return !task;
    if (!existed) await store.write(outbox.dropping(id));
    throw new ApiError(task.error.status, task.error);
  }

  /** `shown` has the `species` or the `given_name`. */
  add(plant, first, shown) {
    const data = { plant: plant.id, identification: plant.result?.id, first, shown };
    return this.#submit(randomId(), () => data);
  }

  async #revise(id, whileUnsent, otherwise) {
    const item = await this.find(id);
    if (!item) throw new Error(t("It has been withdrawn."));
    const sent = { remote: item.id, identification: item.identification };
    const [list, taskId] = [await store.get("lists", this.path), item.task?.id ?? item.id];
    // Its task may end before this is stored, and then the list has it under another id.
    const isListed = list?.items?.some((each) => each.id === item.id);
    let overtaken = false;
    const confirmed = await this.#submit(taskId, (data, isUnsent) => {
      overtaken = !data && !isListed;
      if (overtaken) return undefined;
      return data && isUnsent ? whileUnsent(data) : otherwise(data ?? sent);
    });
    return overtaken ? this.#revise(id, whileUnsent, otherwise) : confirmed;
  }

  change(id, changes, shown) {
    const merged = (data, fields) => ({ ...data, shown: { ...data.shown, ...shown }, ...fields });
    return this.#revise(
      id,
      (data) =>
        merged(data, { first: { ...data.first, ...data.changes, ...changes }, changes: null }),
      (data) => merged(data, { changes: { ...data.changes, ...changes } }),
    );
  }

  withdraw(id) {
    const withdrawn = (data) => ({ ...data, withdrawn: true });
    return this.#revise(id, () => null, withdrawn);
  }
}

/** Whether a contribution or an observation was made from this plant. */
export const isFrom = (plant) => (item) =>
  item.task?.plant === plant.id || plant.copies?.includes(item.identification);

export const nameOf = (item) => item.species?.scientific_name ?? item.given_name;

/** A label that names an `identification` is for that one: the same leaf, with another outline. */
async function confirm(sender, from, { identification = from, ...label }) {
  const { id } = await sender.post(`identifications/${identification}/confirm`, label);
  return sender.get(`contributions/${id}`);
}

export const contributions = new SharedItems(
  "contributions",
  () => ({
    make: t("Contribute photos"),
    made: t("Thank you. Your contribution has been sent."),
    change: t("Change a contribution"),
    changed: t("Your contribution has been changed."),
    withdraw: t("Withdraw a contribution"),
    withdrawn: t("Withdrawn."),
  }),
  {
    place: () => "#/contributions",
    // An admin's list has everyone's, each with the key that sent it.
    list: async (sender) =>
      (await sender.own("contributions")).filter(({ key_id: id }) => !id || id === account().id),
    create: confirm,
    remains: (sender, id) => sender.get(`contributions/${id}`).catch(() => null),
    // Under another species or outline it is another contribution, and would be a duplicate.
    change(sender, id, label, from) {
      const replace = async () => {
        await sender.remove(`contributions/${id}`);
        return confirm(sender, from, label);
      };
      if ((label.identification ?? from) !== from) return replace();
      return confirm(sender, from, label).catch((error) =>
        error.code === "already_confirmed" ? replace() : Promise.reject(error),
      );
    },
  },
);

export const observations = new SharedItems(
  "observations",
  () => ({
    make: t("Record a tree"),
    made: t("The tree has been recorded."),
    change: t("Change a tree's record"),
    changed: t("The record has been changed."),
    withdraw: t("Withdraw a tree's record"),
    withdrawn: t("Withdrawn."),
  }),
  {
    place: ({ id }) => `#/trees/${id}`,
    list: (sender) => sender.own("observations", { mine: true }),
    create: (sender, identification, fields, once) =>
      sender.post("observations", { ...fields, identification }, once),
    remains: () => null,
    change: (sender, id, fields) => sender.patch(`observations/${id}`, fields),
  },
);
