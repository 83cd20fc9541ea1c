// IndexedDB's callbacks, as promises.

/**
 * Opens a database. If it does not exist, `create(database)` makes its stores in the upgrade
 * transaction; without `create`, the result is then null.
 */
export const openDatabase = (name, create = null) =>
  new Promise((resolve, reject) => {
    const request = indexedDB.open(name);
    request.onupgradeneeded = () => {
      if (create) return create(request.result);
      resolve(null);
      request.transaction.abort();
    };
    request.onerror = () => reject(request.error);
    request.onsuccess = () => resolve(request.result);
  });

/** Returns a function that gives the database from `open()`, and opens it anew once it closes. */
export function keptOpen(open) {
  let opening = null;
  return () => {
    opening ??= open().then((database) => {
      database.onclose = () => (opening = null);
      return database;
    });
    return opening;
  };
}

/**
 * `work` gets all the stores by name, and may return a request. Resolves to that request's result,
 * once the transaction is committed.
 */
export function transact(database, mode, work) {
  const names = [...database.objectStoreNames];
  const transaction = database.transaction(names, mode);
  const request = work(Object.fromEntries(names.map((it) => [it, transaction.objectStore(it)])));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}
