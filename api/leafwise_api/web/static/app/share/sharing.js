// What a person has chosen to share: contributions and observations.
//
// Each has at most one task in the outbox, whose data says how the user wants it to end up:
//   plant, identification   what it is made from
//   first                   the request that makes it; fixed once that may have arrived
//   remote                  its id on the server
//   changes, withdrawn      what the user has asked for since
//   shown                   fields for the screens, until the server gives its own

import { LANGUAGE } from "../../lib/format.js";
import { account, api, client, randomId } from "../session.js";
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
      place: (task) => !task.data.withdrawn && calls.place(task),
      ready: async ({ data }) => {
        const plant = !data.remote && !data.identification && (await plants.get(data.plant));
        return !plant || Boolean(plant.result);
      },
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
        if (data.withdrawn && wasNeverMade) return this.words.withdrawn;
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
    if (data.withdrawn) return this.words.withdrawn;
    return data.first ? this.words.made : this.words.changed;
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

  refresh() {
    return refreshList(this.path, async (sender) => {
      const fresh = await this.calls.list(sender);
      const known = (await store.get("lists", this.path))?.items ?? [];
      const aliases = new Map(known.map(({ id, alias }) => [id, alias]));
      return { fields: { items: fresh.map((item) => ({ ...item, alias: aliases.get(item.id) })) } };
    });
  }

  async refreshOne(id) {
    const sender = api();
    const read = () => sender.get(`${this.path}/${id}`, { lang: LANGUAGE });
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
      const unsent = { id, created_at: at, ...data.first, identification: data.identification };
      const task = { id, error, refused, withdrawn: data.withdrawn, plant: data.plant };
      // If the reply to its creation was lost, the list has the item while its task has no id for
      // it.
      const isIt = ({ identification: from, status }) =>
        from && from === data.identification && !["rejected", "withdrawn"].includes(status);
      const item = items.get(data.remote) ?? list?.items?.find(isIt) ?? unsent;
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
  async #submit(id, title, change) {
    const existed = await outbox.get(id);
    const put = (old) => {
      const data = change(old?.data, !old?.data.remote && (!old?.tried || old.refused));
      return data && { kind: this.path, title, data };
    };
    await outbox.add(outbox.putting(id, put));
    const task = await outbox.outcome(id);
    if (!task?.refused) return !task;
    if (!existed) await store.write(outbox.dropping(id));
    throw new Error(task.error.detail);
  }

  /** `shown` has the `species` or the `given_name`. */
  add(plant, first, shown) {
    const data = { plant: plant.id, identification: plant.result?.id, first, shown };
    return this.#submit(randomId(), this.words.make, () => data);
  }

  async #revise(id, title, whileUnsent, otherwise) {
    const item = await this.find(id);
    if (!item) throw new Error("It has been withdrawn.");
    const sent = { remote: item.id, identification: item.identification };
    const [list, taskId] = [await store.get("lists", this.path), item.task?.id ?? item.id];
    // Its task may end before this is stored, and then the list has it under another id.
    const isListed = list?.items?.some((each) => each.id === item.id);
    let overtaken = false;
    const confirmed = await this.#submit(taskId, title, (data, isUnsent) => {
      overtaken = !data && !isListed;
      if (overtaken) return undefined;
      return data && isUnsent ? whileUnsent(data) : otherwise(data ?? sent);
    });
    return overtaken ? this.#revise(id, title, whileUnsent, otherwise) : confirmed;
  }

  change(id, changes, shown) {
    const merged = (data, fields) => ({ ...data, shown: { ...data.shown, ...shown }, ...fields });
    return this.#revise(
      id,
      this.words.change,
      (data) =>
        merged(data, { first: { ...data.first, ...data.changes, ...changes }, changes: null }),
      (data) => merged(data, { changes: { ...data.changes, ...changes } }),
    );
  }

  withdraw(id) {
    const withdrawn = (data) => ({ ...data, withdrawn: true });
    return this.#revise(id, this.words.withdraw, () => null, withdrawn);
  }
}

/** Whether a contribution or an observation was made from this plant. */
export const isFrom = (plant) => (item) =>
  item.task?.plant === plant.id || plant.copies.includes(item.identification);

export const nameOf = (item) => item.species?.scientific_name ?? item.given_name;

async function confirm(sender, identification, label) {
  const { id } = await sender.post(`identifications/${identification}/confirm`, label);
  return sender.get(`contributions/${id}`);
}

export const contributions = new SharedItems(
  "contributions",
  {
    make: "Contribute photos",
    made: "Thank you. Your contribution has been sent.",
    change: "Change a contribution",
    changed: "Your contribution has been changed.",
    withdraw: "Withdraw a contribution",
    withdrawn: "Withdrawn.",
  },
  {
    place: () => "#/contributions",
    // An admin's list has everyone's, each with the key that sent it.
    list: async (sender) =>
      (await sender.own("contributions")).filter(({ key_id: id }) => !id || id === account().id),
    create: confirm,
    remains: (sender, id) => sender.get(`contributions/${id}`).catch(() => null),
    // Under another species it is another contribution.
    change: (sender, id, label, identification) =>
      confirm(sender, identification, label).catch(async (error) => {
        if (error.code !== "already_confirmed") throw error;
        await sender.remove(`contributions/${id}`);
        return confirm(sender, identification, label);
      }),
  },
);

export const observations = new SharedItems(
  "observations",
  {
    make: "Record a tree",
    made: "The tree has been recorded.",
    change: "Change a tree's record",
    changed: "The record has been changed.",
    withdraw: "Withdraw a tree's record",
    withdrawn: "Withdrawn.",
  },
  {
    place: ({ id }) => `#/trees/${id}`,
    list: (sender) => sender.own("observations", { mine: true, lang: LANGUAGE }),
    create: (sender, identification, fields, once) =>
      sender.post("observations", { ...fields, identification }, once),
    remains: () => null,
    change: (sender, id, fields) => sender.patch(`observations/${id}`, fields),
  },
);
