// Identify, refine and confirm with the generated Java client. Arguments: origin, key, photo.

import java.io.File;
import java.util.List;
import org.openapitools.client.ApiClient;
import org.openapitools.client.api.ContributionsApi;
import org.openapitools.client.api.IdentificationsApi;
import org.openapitools.client.model.*;

public class Walk {
  public static void main(String[] args) throws Exception {
    var client = new ApiClient();
    client.updateBaseUri(args[0]);
    client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + args[1]));
    var api = new IdentificationsApi(client);
    String me = "java";

    var photos = List.of(new File(args[2]), new File(args[2]));
    var organs = List.of("leaf", "auto");
    var sent =
        api.identificationsCreate(photos, me, null, null, "49.79", "9.95", null, organs, 2L, null);
    var first = api.identificationsRead(sent.getId(), 20.0, null, me);

    var tap = List.of(List.of(0.5, 0.5));
    var hint = new Hint().rect(List.of(0.02, 0.02, 0.96, 0.96)).addLeafItem(tap);
    var again = api.identificationsRefine(first.getId(), new Refinement().hint(hint), me, null);
    var refined = api.identificationsRead(again.getId(), 20.0, null, me);

    var label = new Confirmation().speciesId(refined.getResults().get(0).getSpecies().getId());
    var confirmed = api.identificationsConfirm(refined.getId(), me, label);
    var contribution = new ContributionsApi(client).contributionsRead(confirmed.getId(), null, me);

    System.out.println(String.join("|", refined.getRegion(), "" + refined.getResults().size(),
        "" + refined.getPhotos().get(0).getOrgan(), contribution.getGivenName()));
  }
}
