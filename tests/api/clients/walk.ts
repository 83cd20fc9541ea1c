// Identify, refine and confirm with the generated TypeScript client.

import { Configuration, ContributionsApi, IdentificationsApi } from "./index";

export async function walk(origin: string, key: string, photo: Blob): Promise<string> {
  const configuration = new Configuration({ basePath: origin, accessToken: key });
  const api = new IdentificationsApi(configuration);

  const sent = await api.identificationsCreate({
    photo: [photo, photo],
    organ: ["leaf", "auto"],
    lat: "49.79",
    lon: "9.95",
    topK: 2,
  });
  const first = await api.identificationsRead({ id: sent.id, wait: 20 });

  const hint = { rect: [0.02, 0.02, 0.96, 0.96], leaf: [[[0.5, 0.5]]] };
  const again = await api.identificationsRefine({ id: first.id, refinement: { hint } });
  const refined = await api.identificationsRead({ id: again.id, wait: 20 });

  const confirmation = { species: refined.results[0].species.scientificName };
  const { id } = await api.identificationsConfirm({ id: refined.id, confirmation });
  const { givenName } = await new ContributionsApi(configuration).contributionsRead({ id });
  return [refined.region, refined.results.length, refined.photos[0].organ, givenName].join("|");
}
